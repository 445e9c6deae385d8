#include "request/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    CONTEXT_SIZE = 60
};

bool request_reports(const struct request *request)
{
    return request->why.count || request->diffs || request->checks || request->most_runs;
}

bool request_selects_program(const struct request *request)
{
    const struct directive *it = request->selector;
    while (it && !kind_selects_program(it->kind))
        it = it->selector;
    return it != NULL;
}

void request_refuse_size(const struct request *request, size_t size)
{
    const struct directive *largest = request->directives;
    for (size_t i = 0; i < request->count; i++)
        if (strlen(request->directives[i].text) > strlen(largest->text))
            largest = &request->directives[i];
    fail("the plan is too large: at least %zu bytes, and the kernel allows %d. Its largest rule is "
         "%.40s (%s); "
         "export large values and name them with -x",
         size, MAX_STRING_SIZE, name_of_entry(largest->text), largest->origin.where);
}

void request_add(struct request *request, struct directive directive)
{
    if (kind_is_rule(directive.kind)) {
        directive.selector = request->selector;
        request->selector_has_rule = true;
        for (const struct directive *it = request->selector; it; it = it->selector)
            directive.flags |= kind_selects_program(it->kind) ? RULE_IN_PROGRAM
                               : it->kind == ITEM_ON          ? 0
                                                              : RULE_IN_RANK;
    }
    APPEND(request->directives, request->count, directive);
    request->size += strlen(directive.text) + 2;
    if (request->size / 3 * 4 > MAX_STRING_SIZE) /* as base64 */
        request_refuse_size(request, request->size / 3 * 4);
}

void request_add_own(struct request *request, char kind, const char *text)
{
    request_add(request,
                (struct directive){
                    .kind = kind, .text = text, .is_hidden = true, .origin.where = BUILT_IN});
}

const char *request_search_path(const struct request *request, const char *name)
{
    struct words folders = words_split(getenv(name), ":");
    for (const struct directive *it = request->directives;
         it < request->directives + request->count; it++)
        if (kind_is_rule(it->kind) && it->kind != ITEM_REMOVE &&
            span_is(entry_name(it->text), name) && *entry_value(it->text))
            words_insert(&folders, it->kind == ITEM_APPEND ? folders.count : 0,
                         entry_value(it->text));
    return words_join(&folders, ":");
}

void fail_at(const struct origin *origin, const char *text, const char *place, const char *fault)
{
    const char *start = place - text > CONTEXT_SIZE ? place - CONTEXT_SIZE : text;
    const char *before = printable(copy_span((struct span){start, (size_t)(place - start)}));
    int columns = 0;
    for (const char *at = before; *at; at++)
        columns += (*at & 0xc0) != 0x80;
    notice("%s: %s", origin->where, fault);
    fprintf(stderr, "    %s%s\n    %*s^\n", before, printable(format("%.*s", CONTEXT_SIZE, place)),
            columns, "");
    exit(STATUS_FAILED);
}

const char *with_home_expanded(const char *path)
{
    const char *home = getenv("HOME");
    return text_after(path, "~/") && home && *home == '/' ? format("%s%s", home, path + 1) : path;
}

const char *path_from(const struct origin *origin, const char *path)
{
    path = with_home_expanded(path);
    if (path[0] == '/')
        return path;
    const char *folder = origin->folder ? origin->folder : get_current_dir_name();
    if (!folder)
        fail("%s: the working directory: %s", origin->where, strerror(errno));
    while (text_after(path, "./"))
        path += 2;
    return format("%s/%s", text_equal(folder, "/") ? "" : folder, path);
}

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
        if (!is_own_library(span_of(entries.at[i])) &&
            !outer_plan_has(request->outer, format(PRELOAD_VARIABLE "=%s", entries.at[i])))
            add_preload_entry(request, given, entries.at[i]);
    }
    if (entries.count)
        setenv(PRELOAD_VARIABLE, words_join(&entries, ":"), 1);
}
