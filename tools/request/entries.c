#include "request/entries.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void add_preload_entry(struct request *request, struct directive directive, const char *path)
{
    if (strpbrk(path, ": \t\n"))
        fail("%s: '%s' has a blank or a colon, which " PRELOAD_VARIABLE " cannot hold",
             directive.origin.where, path);
    if (directive.kind != ITEM_PREPEND)
        directive.kind = library_goes_first(path) ? ITEM_PREPEND : ITEM_APPEND;
    directive.text = format(PRELOAD_VARIABLE "=%s", path);
    request_add(request, directive);
}

const char *preload_made_absolute(const struct origin *origin, const char *path)
{
    return text_has(path, '/') && path[0] != '$' ? path_from(origin, path) : path;
}

static bool outer_plan_has(const struct plan *outer, const char *entry)
{
    for (uint32_t i = 0; outer && i < outer->count; i++)
        if (outer->rules[i].applied && text_equal(outer->rules[i].applied, entry))
            return true;
    return false;
}

void add_inherited_preloads(struct request *request)
{
    struct directive given = {.origin.where = INHERITED};
    struct words entries = words_split(getenv(PRELOAD_VARIABLE), ": ");
    for (size_t i = 0; i < entries.count; i++) {
        entries.at[i] = preload_made_absolute(&given.origin, entries.at[i]);
        if (!text_equal(text_base_name(entries.at[i]), LIBRARY_FILE) &&
            !outer_plan_has(request->outer, format(PRELOAD_VARIABLE "=%s", entries.at[i])))
            add_preload_entry(request, given, entries.at[i]);
    }
    if (entries.count)
        setenv(PRELOAD_VARIABLE, words_join(&entries, ":"), 1);
}

void add_own_library(struct request *request, const char *library)
{
    request->selector = NULL;
    add_preload_entry(request,
                      (struct directive){.is_hidden = true, .origin.where = "the installation"},
                      library);
}
