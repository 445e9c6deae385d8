#include "run/envfile.h"

#include <string.h>

#include "common/memory.h"
#include "run/rules.h"

#define BLANKS " \t"

/* Within double quotes a backslash escapes what it does in a shell. NULL if the quote stays open.
 */
static const char *take_quoted(const char **rest)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    const char *at = *rest;
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        at += quote == '"' && *at == '\\' && text_has("\"\\$`", at[1]);
        fputc(*at, out);
    }
    *rest = at + (*at != '\0');
    const char *value = writer_close(&writer);
    return *at ? value : NULL;
}

/* *rest follows the "=". A "#" begins a comment only after a blank. */
static const char *take_bare(const char **rest)
{
    const char *start = *rest, *end = start;
    while (*end != '\n' && !(*end == '#' && text_has(BLANKS, end[-1])))
        end++;
    *rest = end;
    return trimmed((struct span){start, (size_t)(end - start)});
}

static const char *take_assignment(const char **rest, const struct origin *origin)
{
    const char *at = *rest, *after_export = text_after(at, "export");
    if (after_export && text_has(BLANKS, *after_export))
        at = after_export;
    struct span name = {at, strcspn(at, "=\n")};
    if (at[name.size] != '=')
        fail("%s: expected NAME=VALUE", origin->where);
    at += name.size + 1;
    at += strspn(at, BLANKS);

    const char *value = text_has("'\"", *at) ? take_quoted(&at) : take_bare(&at);
    if (!value)
        fail("%s: the quote in %s is not closed", origin->where, trimmed(name));
    at += strspn(at, BLANKS);
    if (*at != '\n' && *at != '#')
        fail("%s: text follows the closing quote of %s", origin->where, trimmed(name));
    *rest = at;
    return format("%s=%s", trimmed(name), value);
}

void add_env_text(struct request *request, const struct text_file *file)
{
    struct lines lines = {.file = file, .at = file->text};
    for (const char *at = file->text; *at; at = strchr(at, '\n') + 1) {
        at += strspn(at, BLANKS);
        if (*at == '\n' || *at == '#')
            continue;
        struct directive given = {ITEM_SET, RULE_SECRET, .origin = lines_origin(&lines, at)};
        given.text = take_assignment(&at, &given.origin);
        add_assignment(request, given);
    }
}

void add_env_file(struct request *request, struct directive given)
{
    struct text_file file = text_file_read(&given.origin, given.text);
    add_env_text(request, &file);
}
