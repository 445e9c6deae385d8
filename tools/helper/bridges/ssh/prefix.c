#include "helper/bridges/ssh/prefix.h"

#include <string.h>

#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/ssh/script.h"

/* Open MPI puts this before its daemon for sh and ksh. It is a start-up file like the others. */
#define OPEN_MPI_PROFILE "( test ! -r ./.profile || . ./.profile;"
#define TOOLS "PATH=/usr/bin:/bin:$PATH;"

/* A wrapper that holds output back keeps the first note from the relay, which then never answers.
 */
#define SECONDS_FOR_KEY "8"

struct prefix prefix_make(void)
{
    return (struct prefix){format("=%s", unique_word()), unique_word()};
}

/* The word is in two halves, so that an echo of the command is no note. */
static const char *print_note(const struct prefix *prefix, const char *text)
{
    return format("printf %%s%%s%%s%c \"%.8s\" %s %s", NOTE_END, prefix->word, prefix->word + 8,
                  text);
}

/* No backslash or "!" may be in these, as the shells differ on them even within single quotes. */
static const char *question_code(const struct prefix *prefix, char dialect)
{
    const char *code = format(TOOLS "t=;if [ -t 0 ];then t=$(stty -g)&&stty raw -echo||exit;fi;%s;"
                                    "{ k=$(timeout --foreground " SECONDS_FOR_KEY
                                    " head -c %zu); } 2>/dev/null;[ \"$k\" = %s ]&&%s",
                              print_note(prefix, format("%c$t", dialect)), strlen(prefix->key),
                              prefix->key, print_note(prefix, format("%c", NOTE_READY)));
    return format("/bin/sh -c %s || exit %d", shell_quoted(code), STATUS_NOT_RUN);
}

const char *prefix_before(const struct prefix *prefix, const char *command)
{
    const char *reader = "/bin/sh -c '" TOOLS "read n&&printf %b \"$(head -c $n)\"'";
    const char *for_sh = format("case $- in *r*) %s;; *) %s; " SAVED_FLAGS
                                "=$-; set +xv; eval \"$(%s || echo exit 255)\";; esac",
                                print_note(prefix, format("%c", NOTE_RESTRICTED)),
                                question_code(prefix, DIALECT_SH), reader);
    const char *rest = text_after(command, OPEN_MPI_PROFILE);
    /* Each part is valid in all the shells, and its test is false in just one family. They share
     * the command's first line, so that its line numbers stay. But only on a line of its own does
     * bash become the last program of "a && b", whose signal is then ssh's to report. */
    const char *end = strstr(command, "&&") || strstr(command, "||") ? "\n" : "; ";
    return format("%stest \"\\\\\" = '\\\\' || eval %s; "
                  "test 'x\\!' != x\\! || %s; test 'x\\!' != x\\! || %s | source /dev/stdin; "
                  "test \\x41 != A || %s; test \\x41 != A || %s | source; true%s%s",
                  rest ? OPEN_MPI_PROFILE " " : "", shell_quoted(for_sh),
                  question_code(prefix, DIALECT_CSH), reader, question_code(prefix, DIALECT_FISH),
                  reader, end, rest ? rest : command);
}

const char *prefix_restore(const struct prefix *prefix, const char *modes)
{
    const char *code =
        format(TOOLS "stty %s </dev/tty;%s", modes, print_note(prefix, format("%c", NOTE_DONE)));
    return *modes ? format("/bin/sh -c %s", shell_quoted(code)) : "";
}

/* With no line end inside it, nothing can be taken for ssh's escape character. */
const char *prefix_frame(const char *script)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (const unsigned char *at = (const unsigned char *)script; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '\\')
            fprintf(out, "\\0%03o", *at);
        else
            putc_unlocked(*at, out);
    const char *escaped = writer_close(&writer);
    return format("%zu\n %s\n", strlen(escaped) + 2, escaped);
}
