#include "helper/bridges/pbs/qsub_call.h"

#include <errno.h>
#include <string.h>

#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/scanner.h"

#define BLANKS " \t\r"

static const struct syntax syntax = {.letters_with_value = "aAcCejJklmMNopqrRSuvWP",
                                     .letters_with_attached_value = "",
                                     .switches = "fhIVXz"};

/* Splits at separators outside quotes. A backslash escapes. */
static struct words split_quoted(const char *text, const char *separators, bool keeps_quotes)
{
    struct words words = {0};
    while (*(text += strspn(text, separators))) {
        struct writer writer;
        FILE *out = writer_open(&writer);
        for (char quote = '\0'; *text && (quote || !text_has(separators, *text)); text++) {
            bool is_quote = quote ? *text == quote : text_has("'\"", *text);
            bool escapes = !quote && *text == '\\' && text[1];
            if (is_quote)
                quote = (char)(quote ? '\0' : *text);
            if (keeps_quotes || !(is_quote || escapes))
                fputc(*text, out);
            if (escapes)
                fputc(*++text, out);
        }
        words_add(&words, writer_close(&writer));
    }
    return words;
}

static void read_directives(const char *script, const char *prefix, struct options *options)
{
    for (struct span span; *prefix && text_next_word(&script, "\n", &span);) {
        const char *line = copy_span(span);
        line += strspn(line, BLANKS);
        while (text_after(line, prefix) && line[strlen(line) - 1] == '\\' &&
               text_next_word(&script, "\n", &span))
            line = format("%.*s%s", (int)strlen(line) - 1, line, copy_span(span));
        if (text_after(line, prefix)) {
            struct words words = split_quoted(line + strlen(prefix), BLANKS, false);
            scan_options(&syntax, &words, 0, options);
        } else if (*line && *line != '#' && *line != ':') {
            return;
        }
    }
}

struct pbs_call pbs_call_read(const struct hop *hop)
{
    struct options typed = {0}, written = {0};
    struct pbs_call call = {scan_options(&syntax, &hop->argv, 1, &typed),
                            .is_typed = option_value(&typed, "v")};
    const char *operand = hop->argv.at[call.end_of_options];
    const char *file = operand && !text_equal(operand, "-") ? operand : "/dev/stdin";
    bool has_script =
        operand ? !text_equal(operand, "--") : !option_value(&typed, "I") && !typed.unknown;
    const char *script = has_script ? peek_file(file, MAX_SCRIPT_SIZE).at : "";
    call.submits_nothing = (!script && errno == ENOENT) ||
                           (hop->argv.count == 2 && text_equal(hop->argv.at[1], "--version"));
    const char *prefix = option_value(&typed, "C");
    prefix = prefix ? prefix : env_get(&hop->env, "PBS_DPREFIX");
    read_directives(script ? script : "", prefix ? prefix : "#PBS", &written);

    words_add_all(&written.found, words_vector(&typed.found));
    const char *list = option_value(&written, "v");
    call.items = split_quoted(list ? list : "", ",", true);
    call.exports_all = option_value(&written, "V");
    call.queue = option_value(&written, "q");
    for (char *const *it = words_vector(&written.found); *it; it++)
        call.waits |= IS_ANY(span_of(*it), "I", "W=*block=[tTyY1]*");
    call.doubt = typed.unknown || written.unknown ? "an option is unknown or lacks its value"
                 : !script                        ? "its script cannot be read"
                                                  : NULL;
    return call;
}

const char *pbs_unquoted(const char *item)
{
    struct words parts = split_quoted(item, "", false);
    return parts.count ? parts.at[0] : "";
}
