#include "run/dotenv.h"

#include <string.h>

#include "base/glob.h"
#include "common/memory.h"
#include "common/shellcode.h"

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

static bool names_itself(const char *name, const char *text)
{
    for (; (text = strchr(text, '$')); text++) {
        const char *end = text_after(text + 1 + (text[1] == '{'), name);
        if (end && text[-1] != '\\' && !is_identifier(span_of(format("_%.1s", *end ? end : "."))))
            return true;
    }
    return false;
}

static bool runs_on(const char *value)
{
    for (const char *at = value; (at = strpbrk(at, ";&")); at++) {
        const char *next = at + 1 + strspn(at + 1, BLANKS);
        if (text_after(next, "export ") || text_after(next, "declare ") ||
            text_after(next, "unset "))
            return true;
    }
    return glob_match(span_of("*\\"), span_of(value));
}

/* As env prints it. */
static const char *take_function(const char **rest, const struct origin *origin)
{
    const char *start = *rest, *end = strstr(start, "\n}\n");
    if (!end)
        fail("%s: the function %s has no end", origin->where, function_of(entry_name(start)));
    *rest = end + strlen("\n}");
    return copy_span((struct span){start, (size_t)(*rest - start)});
}

const char *read_printed_line(const char **rest, const struct origin *origin)
{
    struct span line = {*rest, strcspn(*rest, "\n")};
    if (entry_name(*rest).size >= line.size)
        fail("%s: expected NAME=VALUE; a value of several lines needs env -0", origin->where);
    if (function_of(entry_name(*rest)))
        return take_function(rest, origin);
    *rest += line.size;
    return copy_span(line);
}

const char *read_dotenv_line(const char **rest, const struct origin *origin)
{
    const char *at = *rest + strcspn(*rest, "=\n");
    if (*at != '=')
        fail("%s: expected NAME=VALUE", origin->where);
    if (function_of(entry_name(*rest)))
        return take_function(rest, origin);
    const char *name = trimmed(entry_name(*rest));
    const char *start = at += 1 + strspn(at + 1, BLANKS);

    bool is_quoted = text_has("'\"", *at);
    const char *value = is_quoted ? take_quoted(&at) : take_bare(&at);
    if (!value)
        fail("%s: the quote in %s is not closed", origin->where, name);
    if (*start != '\'' &&
        names_itself(name, copy_span((struct span){start - 1, (size_t)(at - start + 1)}) + 1))
        fail("%s: $%s would stay text here; put export before the line to have it expanded, or "
             "single quotes round the value",
             origin->where, name);
    if (!is_quoted && runs_on(value))
        fail("%s: the line of %s runs on; put export before it, or quotes round the value",
             origin->where, name);
    at += strspn(at, BLANKS);
    if (*at != '\n' && *at != '#')
        fail("%s: text follows the closing quote of %s", origin->where, name);
    *rest = at;
    return format("%s=%s", name, value);
}
