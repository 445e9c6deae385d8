#include "helper/bridges/ssh/prefix.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/step/recording.h"

/* Open MPI puts this before its daemon for sh and ksh. It is a start-up file like the others. */
#define OPEN_MPI_PROFILE "( test ! -r ./.profile || . ./.profile;"
#define TOOLS "PATH=/usr/bin:/bin:$PATH;"

/* A wrapper that holds output back keeps the first note from the relay, which then never answers.
 */
enum {
    SECONDS_FOR_KEY = 8
};
enum {
    ESCAPE_SIZE = sizeof "\\0ooo" - 1
};
/* Standard output, while the helper prints to the shell. */
#define NOTES_DESCRIPTOR "3"

struct prefix prefix_make(const char *helper)
{
    return (struct prefix){format("=%s", unique_word()), unique_word(),
                           shell_quoted(helper) == helper ? helper : NULL};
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
    const char *code = format(
        TOOLS "t=;if [ -t 0 ];then t=$(stty -g)&&stty raw -echo||exit;fi;%s;"
              "{ k=$(timeout --foreground %d head -c %zu); } 2>/dev/null;[ \"$k\" = %s ]&&%s",
        print_note(prefix, format("%c$t", dialect)), SECONDS_FOR_KEY, strlen(prefix->key),
        prefix->key, print_note(prefix, format("%c", NOTE_READY)));
    return format("/bin/sh -c %s", shell_quoted(code));
}

#define READER "/bin/sh -c '" TOOLS "read n&&printf %b \"$(head -c $n)\"'"

static const char *code_for_sh(const struct prefix *prefix)
{
    const char *by_helper =
        prefix->helper ? format("%s " HELPER_ASK " \"%.8s\" %s %s 2>/dev/null || ", prefix->helper,
                                prefix->word, prefix->word + 8, prefix->key)
                       : "";
    return format("case $- in *r*) %s;; *) " SAVED_FLAGS "=$-; set +xv; "
                  "{ eval \"$(%sif %s >&" NOTES_DESCRIPTOR
                  "; then %s || echo exit 255; else echo exit %d; fi)\"; } " NOTES_DESCRIPTOR
                  ">&1;; esac",
                  print_note(prefix, format("%c", NOTE_RESTRICTED)), by_helper,
                  question_code(prefix, DIALECT_SH), READER, STATUS_NOT_RUN);
}

const char *prefix_before(const struct prefix *prefix, const char *command)
{
    const char *rest = text_after(command, OPEN_MPI_PROFILE);

    /* Each part is valid in all the shells, and its test is false in just one family. They share
     * the command's first line, so that its line numbers stay. But only on a line of its own does
     * bash become the last program of "a && b", whose signal is then ssh's to report. */
    const char *end = strstr(command, "&&") || strstr(command, "||") ? "\n" : "; ";
    return format(
        "%stest \"\\\\\" = '\\\\' || eval %s; "
        "test 'x\\!' != x\\! || %s || exit %d; test 'x\\!' != x\\! || %s | source /dev/stdin; "
        "test \\x41 != A || %s || exit %d; test \\x41 != A || %s | source; true%s%s",
        rest ? OPEN_MPI_PROFILE " " : "", shell_quoted(code_for_sh(prefix)),
        question_code(prefix, DIALECT_CSH), STATUS_NOT_RUN, READER,
        question_code(prefix, DIALECT_FISH), STATUS_NOT_RUN, READER, end, rest ? rest : command);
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

/* Reads no further, since the command's input follows. NULL if that ends first. */
static const char *take_input(size_t size, int milliseconds)
{
    char *bytes = allocate(size + 1);
    for (size_t done = 0; done < size;) {
        ssize_t count = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, milliseconds) > 0
                            ? read(STDIN_FILENO, bytes + done, size - done)
                            : 0;
        if (count <= 0)
            return NULL;
        done += (size_t)count;
    }
    return bytes;
}

static const char *take_frame(void)
{
    size_t size = 0;
    for (const char *digit; (digit = take_input(1, -1)) && *digit != '\n';)
        size = size * 10 + (size_t)(*digit - '0');
    char *script = size ? (char *)take_input(size, -1) : NULL, *to = script;
    for (const char *at = script; at && *at; to++) {
        bool is_escape = *at == '\\' && strnlen(at, ESCAPE_SIZE) == ESCAPE_SIZE;
        *to = (char)(is_escape ? (at[2] - '0') << 6 | (at[3] - '0') << 3 | (at[4] - '0') : *at);
        at += is_escape ? ESCAPE_SIZE : 1;
    }
    return script ? copy_span((struct span){script, (size_t)(to - script)}) : "exit 255";
}

void prefix_ask(char *const words[])
{
    int notes = text_to_index(NOTES_DESCRIPTOR);
    if (isatty(STDIN_FILENO) ||
        dprintf(notes, "%s%s%c%c", words[0], words[1], DIALECT_SH, NOTE_END) < 0)
        exit(STATUS_FAILED);
    const char *key = take_input(strlen(words[2]), SECONDS_FOR_KEY * 1000);
    bool is_ready = key && text_equal(key, words[2]) &&
                    dprintf(notes, "%s%s%c%c", words[0], words[1], NOTE_READY, NOTE_END) > 0;
    print_and_exit(is_ready ? take_frame() : format("exit %d", STATUS_NOT_RUN));
}

/* The shell code that sets the payload in the login shell, after its start-up files. */

struct script {
    struct words values, unset, prepended, appended, own;
    const char *library;
    const char *host_test;                     /* code for /bin/sh, as are these two */
    const char *if_missing, *if_other_machine; /* they print a line */
};

/* Shells refuse these or act on them, so they go round the shell. */
enum fate script_fate(const char *entry)
{
    return shells_take(entry_name(entry)) ? FATE_PLAIN : FATE_PACKED;
}

static const char *write_script(const struct script *script, const struct dialect *dialect)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    struct span preload = span_of(PRELOAD_VARIABLE);
    write_each(out, dialect, dialect->unset, &script->unset);
    write_each(out, dialect, dialect->prepend, &script->prepended);
    write_each(out, dialect, dialect->append, &script->appended);
    write_form(out, dialect, dialect->if_readable, preload, script->library);
    write_form(out, dialect, dialect->if_succeeds, preload, script->host_test);
    write_form(out, dialect, dialect->append, preload, script->library);
    write_each(out, dialect, dialect->set, &script->own);
    write_form(out, dialect, dialect->otherwise_run, preload, script->if_other_machine);
    write_form(out, dialect, dialect->otherwise_run, preload, script->if_missing);
    write_each(out, dialect, dialect->set, &script->values);
    return writer_close(&writer);
}

static void add_preloads(struct script *script, const char *preload)
{
    struct words entries = words_split(preload, ": ");
    for (size_t i = 0; i < entries.count; i++)
        if (!text_equal(entries.at[i], script->library))
            words_add(library_goes_first(entries.at[i]) ? &script->prepended : &script->appended,
                      format(PRELOAD_VARIABLE "=%s", entries.at[i]));
}

/* Only that host can fill in their placeholders, and the command's own text may use them. */
static const char *code_for_host_rules(const struct plan *plan, const struct dialect *dialect)
{
    bool has_any = false;
    FOR_EACH_RULE(it, plan)
        has_any |= kind_is_rule(it->kind) && it->scope == SCOPE_HOST;
    if (!has_any)
        return "";
    struct writer writer;
    FILE *out = writer_open(&writer);
    const char *arguments = format(HELPER_FOR_SHELL " %c %s", dialect->letter, dialect->pid);
    write_form(out, dialect, dialect->if_readable, span_of(""), plan->helper);
    write_form(out, dialect, dialect->if_succeeds, span_of(""), code_to_test_host(plan));
    fprintf(out, "%s\n", code_to_obey(dialect, plan->helper, arguments));
    write_form(out, dialect, dialect->otherwise_run, span_of(""), ":");
    write_form(out, dialect, dialect->otherwise_run, span_of(""), ":");
    return writer_close(&writer);
}

const char *script_for(const struct crossing *crossing, char letter, bool is_for_user,
                       const char *last)
{
    const char *library = crossing->hop->view.plan.library;
    struct script script = {.prepended = crossing->prepended,
                            .appended = crossing->appended,
                            .own = crossing->own,
                            .library = library,
                            .host_test = code_to_test_host(&crossing->hop->view.plan),
                            .if_missing = code_for_notice(
                                format("%s is missing; %s", library, without_library(crossing))),
                            .if_other_machine = code_to_tell_of_other_machine(crossing)};
    struct words locales = {0}; /* a new one changes how the shell reads the bytes that follow */
    for (char *const *it = words_vector(&crossing->plain); *it; it++)
        words_add(IS_ANY(entry_name(*it), "LANG", "LC_*") ? &locales : &script.values, *it);
    words_add_all(&script.values, words_vector(&locales));
    for (char *const *it = words_vector(&crossing->unset); *it; it++)
        if (shells_take(span_of(*it)))
            words_add(&script.unset, *it);
    add_preloads(&script, crossing->preload);
    const struct dialect *dialect = dialect_of(letter);
    const char *rules = is_for_user ? code_for_host_rules(&crossing->hop->view.plan, dialect) : "";
    const char *functions = is_for_user && letter == DIALECT_SH
                                ? functions_code(&crossing->packed, &crossing->unset)
                                : "";
    return format("%s%s%s%s%s\n%s", dialect->hush, write_script(&script, dialect), rules, functions,
                  last, dialect->unhush);
}
