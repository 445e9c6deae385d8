#include "helper/bridges/scanner.h"

#include <string.h>

#include "common/memory.h"

enum {
    MAX_HELP_INDENT = 8
}; /* further in, a line goes on describing an option */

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
        form = options->ask ? options->ask(options->question, words[0]) : FORM_UNKNOWN;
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

size_t scan_options(const struct syntax *syntax, const struct words *argv, size_t next,
                    struct options *options)
{
    while (next < argv->count && argv->at[next][0] == '-' &&
           !IS_ANY(span_of(argv->at[next]), "-", "--"))
        next += scan_option(syntax, argv->at + next, options);
    return next;
}

size_t operand_at(const struct words *argv, size_t place)
{
    return place + (place < argv->count && text_equal(argv->at[place], "--"));
}

struct syntax syntax_from_help(const char *help)
{
    struct words names[2] = {0}; /* by whether they take a value */
    const char *letters[2] = {"", ""};
    for (struct span span; text_next_word(&help, "\n", &span);) {
        size_t indent = strspn(span.at, " ");
        const char *line = copy_span(span) + indent, *name;
        bool has_letter = glob_match(span_of("-?, --*"), span_of(line));
        if (indent > MAX_HELP_INDENT || !(name = text_after(line + (has_letter ? 4 : 0), "--")))
            continue;
        const char *end = name + strcspn(name, " =[");
        bool takes_value = *end == '=' || (*end == ' ' && end[1] && end[1] != ' ');
        words_add(&names[takes_value], copy_span((struct span){name, (size_t)(end - name)}));
        if (has_letter)
            letters[takes_value] = format("%s%c", letters[takes_value], line[1]);
    }
    return (struct syntax){(glob_set)words_vector(&names[1]),
                           (glob_set)words_vector(&names[0]),
                           letters[1],
                           "",
                           letters[0],
                           false};
}

enum option_form form_by_asking(struct question question, const char *option)
{
    question.argv = words_from(words_vector(&question.argv));
    words_add(&question.argv, option);
    const char *answer = ask_anyhow(question);
    return strstr(answer, "needs an argument: ") ? FORM_WITH_VALUE
           : strstr(answer, "unknown flag: ")    ? FORM_UNKNOWN
                                                 : FORM_SWITCH;
}

const char *option_value(const struct options *options, const char *name)
{
    for (size_t i = options->found.count; i-- > 0;)
        if (span_is(entry_name(options->found.at[i]), name))
            return entry_value(options->found.at[i]);
    return NULL;
}
