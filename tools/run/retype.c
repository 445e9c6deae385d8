#include "run/retype.h"

#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "plan/secrets.h"
#include "request/secrets.h"
#include "trace/advice.h"

#define SEPARATORS " \t\n'\",;"
#define NAMELESS "SECRET"

struct typist {
    struct plan plan;
    struct words *unset;
};

static const char *spelled(const struct typist *typist, const char *word, bool is_whole);

static const char *spliced(const struct typist *typist, const char *word, struct span secret,
                           const char *variable)
{
    const char *before = copy_span((struct span){word, (size_t)(secret.at - word)}),
               *after = secret.at + secret.size;
    return format("%s\"%s\"%s", *before ? spelled(typist, before, false) : "", variable,
                  *after ? spelled(typist, after, false) : "");
}

/* The shell's own variable with that value, or else one that stops the line until it is set. */
static const char *variable_for(const struct typist *typist, const char *name, const char *value)
{
    for (char **entry = environ; *entry; entry++)
        if (text_equal(entry_value(*entry), value) && is_identifier(entry_name(*entry)))
            return format("$%s", name_of_entry(*entry));
    name = is_identifier(span_of(name)) ? name : NAMELESS;
    while (envp_value(environ, name) || words_have(typist->unset, name))
        name = format("%s_", name);
    words_add(typist->unset, name);
    return format("${%s:?}", name);
}

/* As NAME=VALUE, also inside a list or a shell's text. Its `at` is NULL if there is none. */
static struct span find_assigned(const struct plan *plan, const char *word, const char **name)
{
    for (const char *start = word, *at = word; *at; at++) {
        const char *value = at + 1 + text_has("'\"", at[1]);
        size_t size = value > at + 1                             ? strcspn(value, "'\"")
                      : start == word && !strpbrk(word, " \t\n") ? strlen(value)
                                                                 : strcspn(value, SEPARATORS);
        if (*at == '=' && size && *value != '$' &&
            is_secret(plan, format("%s=x",
                                   *name = copy_span((struct span){start, (size_t)(at - start)}))))
            return (struct span){value, size};
        start = text_has(SEPARATORS "=", *at) ? at + 1 : start;
    }
    return (struct span){0};
}

static const char *spelled(const struct typist *typist, const char *word, bool is_whole)
{
    for (char **entry = environ; *entry; entry++) {
        const char *value = entry_value(*entry), *at = *value ? strstr(word, value) : NULL;
        if (at && is_worth_copying(&typist->plan, *entry))
            return spliced(typist, word, (struct span){at, strlen(value)},
                           variable_for(typist, "", value));
    }
    const char *name = "";
    /* The rules take all of a copy for secret, and here its secret part is gone already. */
    const struct plan *plan =
        is_whole ? &typist->plan : &(struct plan){.rules = typist->plan.rules};
    struct span secret = find_assigned(plan, word, &name);
    if (!secret.at && is_secret(plan, word) && *(text_has(word, '=') ? entry_value(word) : word) &&
        (is_whole || !text_has(word, '='))) {
        name = name_of_entry(word);
        secret =
            span_of(is_identifier(span_of(name)) && text_has(word, '=') ? entry_value(word) : word);
    }
    if (secret.at && secret.size == strlen(word))
        return format("\"%s\"", variable_for(typist, "", word));
    return secret.at ? spliced(typist, word, secret, variable_for(typist, name, copy_span(secret)))
                     : typed_word(word);
}

const char *retype(const struct request *request, char *const words[], struct words *unset)
{
    struct typist typist = {request_as_plan(request), unset};
    struct words result = {0};
    for (size_t i = 0; words[i]; i++) {
        /* As in -genv NAME VALUE and --token VALUE. */
        bool follows_name =
            i && *words[i] != '-' && !text_has(words[i - 1], '=') &&
            (*words[i - 1] == '-'
                 ? !IS_ANY(span_of(words[i - 1]), "--secret", "--keep")
                 : i > 1 && IS_ANY(span_of(words[i - 2]), "-env", "-genv", "--setenv")) &&
            is_secret(&typist.plan, format("%s=x", words[i - 1]));
        words_add(&result, follows_name
                               ? format("\"%s\"", variable_for(&typist, words[i - 1], words[i]))
                               : spelled(&typist, words[i], true));
    }
    return words_join(&result, " ");
}
