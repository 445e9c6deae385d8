#include "helper/bridges/condor/ads.h"

#include <string.h>

#include "common/memory.h"

/* A ClassAd string, after its opening quote. */
static const char *unescaped(const char *text)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *text && *text != '"'; text++) {
        if (*text != '\\' || !text[1]) {
            fputc(*text, out);
        } else if (strspn(++text, "01234567") >= 3) {
            fputc((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0'), out);
            text += 2;
        } else {
            const char *letters = "abfnrtv", *letter = strchr(letters, *text);
            fputc(letter ? "\a\b\f\n\r\t\v"[letter - letters] : *text, out);
        }
    }
    return writer_close(&writer);
}

/* Blanks separate, single quotes group, and two of them within quotes are one. */
static struct words split_quoted(const char *text)
{
    struct words entries = {0};
    while (*(text += strspn(text, " "))) {
        struct writer writer;
        FILE *out = writer_open(&writer);
        for (bool is_quoted = false; *text && (is_quoted || *text != ' '); text++) {
            if (*text != '\'' || (is_quoted && text[1] == '\'' && ++text))
                fputc(*text, out);
            else
                is_quoted = !is_quoted;
        }
        words_add(&entries, writer_close(&writer));
    }
    return entries;
}

/* A later job's lines are only those that differ from the first one's. */
struct ads ads_parse(const char *output)
{
    struct ads ads = {0};
    struct words lines = words_split(output, "\n"), none = {0};
    for (char *const *line = words_vector(&lines); *line; line++) {
        const char *quoted = text_after(*line, "Environment=\""),
                   *old = text_after(*line, "Env=\"");
        if (text_after(*line, "ProcId=") && ads.job_count++ && !ads.environment_count)
            APPEND(ads.environments, ads.environment_count, none);
        if (quoted || old)
            APPEND(ads.environments, ads.environment_count,
                   quoted ? split_quoted(unescaped(quoted)) : words_split(unescaped(old), ";"));
        else if (is_identifier(entry_name(*line)))
            words_add(&ads.lines, *line);
    }
    if (!ads.environment_count)
        APPEND(ads.environments, ads.environment_count, none);
    return ads;
}

const char *ads_attribute(const struct ads *ads, const char *name)
{
    const char *value = env_get(&ads->lines, name);
    return !value ? "" : *value == '"' ? unescaped(value + 1) : value;
}
