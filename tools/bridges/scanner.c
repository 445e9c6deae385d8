#include "bridges/scanner.h"

#include <string.h>

#include "common/memory.h"

/* NULL if it is unknown or ambiguous. */
static const char *full_name(const struct syntax *syntax, struct span typed)
{
    const char *name = NULL;
    unsigned count = 0;
    for (int takes_value = 0; takes_value < 2; takes_value++) {
        for (glob_set it = takes_value ? syntax->with_value : syntax->without_value; *it; it++) {
            if (span_is(typed, *it))
                return *it;
            if (syntax->abbreviates && !strncmp(*it, typed.at, typed.size))
                name = *it, count++;
        }
    }
    return count == 1 ? name : NULL;
}

static size_t scan_long(const struct syntax *syntax, const char *const words[],
                        struct options *options)
{
    const char *typed = words[0] + strlen("--"), *name = full_name(syntax, entry_name(typed));
    bool may_take_next = *typed && !text_has(typed, '=') && words[1];
    enum option_form form =
        name && set_has(syntax->with_value, span_of(name)) ? FORM_WITH_VALUE : FORM_SWITCH;
    if (!name && may_take_next)
        form = options->ask ? options->ask(words[0]) : FORM_UNKNOWN;
    if (form == FORM_UNKNOWN)
        options->unknown = words[0];
    bool takes_next = may_take_next && form == FORM_WITH_VALUE;
    if (name)
        words_add(&options->found,
                  format("%s=%s", name, takes_next ? words[1] : entry_value(typed)));
    return 1 + (size_t)takes_next;
}

size_t scan_option(const struct syntax *syntax, const char *const words[], struct options *options)
{
    if (syntax->with_value && text_after(words[0], "--"))
        return scan_long(syntax, words, options);
    for (const char *at = words[0] + 1; *at && !text_has(syntax->letters_with_attached_value, *at);
         at++) {
        bool takes_value = text_has(syntax->letters_with_value, *at),
             takes_next = !at[1] && words[1];
        if (syntax->switches &&
            (takes_value ? !at[1] && !words[1] : !text_has(syntax->switches, *at)))
            options->unknown = words[0];
        words_add(&options->found,
                  format(takes_value ? "%c=%s" : "%c", *at, takes_next ? words[1] : at + 1));
        if (takes_value)
            return 1 + (size_t)takes_next;
    }
    return 1;
}

const char *option_value(const struct options *options, const char *name)
{
    for (size_t i = options->found.count; i-- > 0;)
        if (span_is(entry_name(options->found.at[i]), name))
            return entry_value(options->found.at[i]);
    return NULL;
}
