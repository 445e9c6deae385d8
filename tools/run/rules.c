#include "run/rules.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/message.h"
#include "core/glob.h"
#include "core/names.h"
#include "core/special.h"
#include "run/preloads.h"

static void check_name(const struct directive *given, struct span name, bool may_be_glob)
{
    bool is_glob = may_be_glob && glob_is_pattern(name), is_valid = is_glob || is_identifier(name);
    int open_brackets = 0;
    for (size_t i = 0; is_glob && i < name.size; i++) {
        open_brackets += (name.at[i] == '[') - (name.at[i] == ']');
        is_valid &= isalnum((unsigned char)name.at[i]) ||
                    text_has(open_brackets ? "_[!^-" : "_*?]", name.at[i]);
    }
    if (!is_valid || open_brackets)
        fail("%s: '%.*s' is not a variable name%s", given->origin.where, (int)name.size, name.at,
             text_has(copy_span(name), ',') ? "; give each variable its own option" : "");
    if (name_is_reserved(name))
        fail("%s: %.*s belongs to envprop", given->origin.where, (int)name.size, name.at);
}

void add_assignment(struct request *request, struct directive given)
{
    struct span name = entry_name(given.text);
    check_name(&given, name, false);
    if (!name.at[name.size])
        fail("%s: '%s' lacks =VALUE", given.origin.where, given.text);
    if ((given.kind == ITEM_PREPEND || given.kind == ITEM_APPEND) && !*entry_value(given.text))
        fail("%s: the entry for %.*s is empty", given.origin.where, (int)name.size, name.at);

    if (span_is(name, PRELOAD_VARIABLE))
        add_preload_assignment(request, given);
    else
        request_add(request, given);
}

static bool is_assigned(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->count; i++)
        if (request->directives[i].kind != ITEM_KEEP &&
            span_is(entry_name(request->directives[i].text), name))
            return true;
    return false;
}

void add_keep(struct request *request, struct directive given)
{
    if (text_has(given.text, '=')) {
        given.kind = ITEM_SET;
        given.option = "set";
        add_assignment(request, given);
        return;
    }
    struct span name = span_of(given.text);
    check_name(&given, name, true);
    if (!given.origin.folder && !glob_is_pattern(name) && !getenv(given.text) &&
        !is_assigned(request, given.text))
        notice("warning: %s is not set; it is kept once the job sets it", given.text);
    request_add(request, given);
}

void add_unset(struct request *request, struct directive given)
{
    check_name(&given, span_of(given.text), true);
    request_add(request, given);
}

void add_setting(struct request *request, struct directive given)
{
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    request_add(request, given);
}
