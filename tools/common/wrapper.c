#include "common/wrapper.h"

#include <string.h>

#include "common/memory.h"
#include "common/template.h"

#define BLANKS " \t\n"

/* Takes one word. Returns NULL, or the place of a quote that is not closed. */
static const char *take_word(const char **rest, FILE *out, bool *has_operator)
{
    const char *at = *rest, *quote = NULL;
    while (*at && (quote || !text_has(BLANKS, *at))) {
        size_t placeholder = template_span(at);
        if (placeholder) {
            at += fwrite(at, 1, placeholder, out);
        } else if (quote ? *at == *quote : text_has("'\"", *at)) {
            quote = quote ? NULL : at;
            at++;
        } else {
            *has_operator |= !quote && (text_has("|&;<>`", *at) || text_after(at, "$("));
            at += *at == '\\' && at[1] && (!quote || (*quote == '"' && text_has("\"\\$`", at[1])));
            fputc(*at++, out);
        }
    }
    *rest = at;
    return quote;
}

const char *wrapper_split(const char *command, struct words *words)
{
    for (command += strspn(command, BLANKS); *command; command += strspn(command, BLANKS)) {
        struct writer writer;
        const char *open_quote = take_word(&command, writer_open(&writer), &(bool){false});
        words_add(words, writer_close(&writer));
        if (open_quote)
            return open_quote;
    }
    return NULL;
}

bool wrapper_needs_shell(const char *command)
{
    struct writer writer;
    bool has_operator = false;
    for (FILE *out = writer_open(&writer); *command; command += strspn(command, BLANKS))
        take_word(&command, out, &has_operator);
    writer_close(&writer);
    return has_operator;
}

const char *wrapper_pack(const struct words *words)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (size_t i = 0; i < words->count; i++)
        fprintf(out, "%zu:%s", strlen(words->at[i]), words->at[i]);
    return writer_close(&writer);
}

struct words wrapper_unpack(const char *packed)
{
    struct words words = {0};
    for (uint32_t size; text_take_number(&packed, &size) && *packed++ == ':'; packed += size) {
        if (strnlen(packed, size) < size)
            break;
        words_add(&words, copy_span((struct span){packed, size}));
    }
    return words;
}

struct words words_of_rule(const struct rule *rule)
{
    return wrapper_unpack(kind_has_words(rule->kind)    ? rule->text
                          : rule->kind == ITEM_SET_FROM ? entry_value(rule->text)
                                                        : "");
}
