#include "base/script.h"

#include "base/glob.h"
#include "base/names.h"

/* The name that the "$" at that place expands; empty if there is none. */
static struct span name_after_dollar(const char *dollar)
{
    if (dollar[1] == '{')
        return identifier_at(dollar + (dollar[2] == '#' || dollar[2] == '!' ? 3 : 2));
    if (dollar[1] != '(')
        return identifier_at(dollar + 1);
    /* This is make's $(NAME), but in a shell a word in small letters is a command. */
    struct span name = identifier_at(dollar + 2);
    if (name.at[name.size] != ')' || IS_ANY(name, "*[a-z]*"))
        name.size = 0;
    return name;
}

/* The name that fills the quotes or braces which open at that place; empty if there is none. */
static struct span enclosed_name(const char *opening)
{
    struct span name = identifier_at(opening + 1);
    int closing = *opening == '{' ? '}' : *opening;
    if (name.at[name.size] != closing)
        name.size = 0;
    return name;
}

static void find_in_line(struct span line, bool has_dollar_names, script_name_handler *handle,
                         void *context)
{
    bool speaks_of_environment = IS_ANY(line, "*[Ee][Nn][Vv]*");
    for (const char *at = line.at; at < line.at + line.size; at++) {
        struct span name = {at, 0};
        enum script_use use = USE_EXPANDED;
        if (*at == '$' && has_dollar_names) {
            name = name_after_dollar(at);
            /* That may be the middle of a password. */
            if (at > line.at && at[1] != '{' && IS_ANY(((struct span){at - 1, 1}), "[A-Za-z0-9]"))
                use = USE_QUOTED;
        } else if (*at == '\'' || *at == '"' || *at == '{') {
            name = enclosed_name(at);
            use = speaks_of_environment ? USE_EXPANDED : USE_QUOTED;
        } else if (*at == 'e' && text_after(at, "env.")) { /* as in Node's process.env.NAME */
            name = identifier_at(text_after(at, "env."));
            use = USE_QUOTED;
        }
        if (name.size) {
            handle(name, use, context);
            at = name.at + name.size - 1;
        }
    }
}

void script_find_names(const char *text, bool has_dollar_names, script_name_handler *handle,
                       void *context)
{
    for (struct span line; text_next_word(&text, "\n", &line);) {
        const char *first = line.at;
        while (*first == ' ' || *first == '\t')
            first++;
        if (*first != '#')
            find_in_line(line, has_dollar_names, handle, context);
    }
}
