#include "trace/style.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    MOST_VALUE_BYTES = 60,
    MOST_ENTRIES = 4,
    MOST_GAPS = 10,
};

const char *styled(FILE *out, const char *style, const char *text)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if ((no_colour && *no_colour) || (terminal && text_equal(terminal, "dumb")) ||
        !isatty(fileno(out)))
        return text;
    return format("\033[%sm%s\033[0m", style, text);
}

const char *counted(size_t count, const char *one, const char *many)
{
    return format("%zu %s", count, count == 1 ? one : many);
}

/* Cut to a readable size, and safe for a terminal. */
static const char *value_text(const char *value)
{
    size_t size = strnlen(value, MOST_VALUE_BYTES);
    while (size && (value[size] & 0xc0) == 0x80)
        size--;
    return *value ? printable(format("%.*s%s", (int)size, value, value[size] ? "..." : "")) : "''";
}

static void add_entries_not_in(struct words *parts, char sign, const char *list, const char *other)
{
    struct words entries = words_split(list, ":"), others = words_split(other, ":");
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++)
        if (!words_have(&others, entries.at[i]) && ++count <= MOST_ENTRIES)
            words_add(parts, format("%c%s", sign, value_text(entries.at[i])));
    if (count > MOST_ENTRIES)
        words_add(parts, format("%c%zu more", sign, count - MOST_ENTRIES));
}

static bool is_list(const char *name)
{
    return IS_ANY(span_of(name), "*PATH", "*_DIRS", "LD_PRELOAD");
}

bool list_is_extended(const char *name, const char *before, const char *after)
{
    struct words gone = {0}, come = {0};
    add_entries_not_in(&gone, '-', before, after);
    add_entries_not_in(&come, '+', after, before);
    return is_list(name) && !gone.count && come.count;
}

const char *difference_text(const char *name, const char *before, const char *after)
{
    if (!before)
        return value_text(after);
    if (!is_list(name))
        return format("%s -> %s", value_text(before), value_text(after));
    struct words parts = {0};
    add_entries_not_in(&parts, '+', after, before);
    add_entries_not_in(&parts, '-', before, after);
    return parts.count ? words_join(&parts, " ") : "the same entries, reordered or repeated";
}

void print_gaps(FILE *out, const struct trace *trace)
{
    for (size_t i = 0; i < trace->gaps.count && i < MOST_GAPS; i++)
        fprintf(out, "%s %s\n", styled(out, STYLE_YELLOW, "Gap in the trace:"),
                printable(trace->gaps.at[i]));
    if (trace->gaps.count > MOST_GAPS)
        fprintf(out, "... and %zu more gaps\n", trace->gaps.count - MOST_GAPS);
}
