#include "trace/style.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

enum {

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

const char *some_of(struct words *words, size_t most)
{
    words_sort(words);
    struct words shown = {0};
    for (size_t i = 0; i < words->count && i < most; i++)
        words_add(&shown, words->at[i]);
    const char *text = printable(words_join(&shown, ", "));
    return words->count > most ? format("%s and %zu more", text, words->count - most) : text;
}

const char *capitalized(const char *text)
{
    return *text ? format("%c%s", toupper((unsigned char)*text), text + 1) : text;
}

void print_gaps(FILE *out, const struct trace *trace)
{
    for (size_t i = 0; i < trace->gaps.count && i < MOST_GAPS; i++)
        fprintf(out, "%s %s\n", styled(out, STYLE_YELLOW, "Gap in the trace:"),
                printable(trace->gaps.at[i]));
    if (trace->gaps.count > MOST_GAPS)
        fprintf(out, "... and %zu more gaps\n", trace->gaps.count - MOST_GAPS);
}
