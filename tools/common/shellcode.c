#include "common/shellcode.h"

#include <string.h>

#include "base/glob.h"
#include "common/io.h"
#include "common/memory.h"

#define NEWLINE "envprop_newline"
#define FUNCTION_PREFIX "BASH_FUNC_"

bool shells_take(struct span name)
{
    return is_identifier(name) &&
           (span_is(name, "BASH_ENV") ||
            !IS_ANY(name, "_", "IFS", "PWD", "SHLVL", "PPID", "UID", "EUID", "GID", "EGID",
                    "GROUPS", "USERNAME", "RANDOM", "SRANDOM", "SECONDS", "EPOCH*", "LINENO",
                    "OPTIND", "HISTCMD", "HISTSIZE", "HISTFILE*", "HISTCONTROL", "HISTIGNORE",
                    "HISTTIMEFORMAT", "PROMPT_COMMAND", "TMOUT", "LS_COLORS", "SAVEHIST",
                    "MAILCHECK", "LINES", "COLUMNS", "KEYTIMEOUT", "LISTMAX", "FUNCNAME",
                    "FUNCNEST", "SHELLOPTS", "BASHOPTS", "BASHPID", "BASH_*", "ZSH_*", "ARGC",
                    "ARGV0", "TTYIDLE", "FISH_VERSION", "fish_*", "argv", "status", "pipestatus",
                    "version", "hostname", "history", "umask", "prompt", "options", "commands",
                    "functions", "aliases", "signals", "watch", "path", "cdpath", "fpath",
                    "manpath", "mailpath"));
}

/* The bash of Red Hat 7 writes "()" for "%%". */
const char *function_of(struct span variable)
{
    if (!IS_ANY(variable, FUNCTION_PREFIX "?*%%", FUNCTION_PREFIX "?*()"))
        return NULL;
    size_t prefix = strlen(FUNCTION_PREFIX);
    return copy_span((struct span){variable.at + prefix, variable.size - prefix - 2});
}

const char *function_variable(char *const envp[], const char *function)
{
    for (; *envp; envp++) {
        const char *name = function_of(entry_name(*envp));
        if (name && text_equal(name, function))
            return name_of_entry(*envp);
    }
    return NULL;
}

/* bash reads them back, so that nothing but a definition is ever evaluated. */
static const char *definitions(const struct words *functions)
{
    struct words argv = {0};
    WORDS_ADD(&argv, "bash", "--norc", "-c", "builtin declare -f");
    return functions->count ? output_of("/bin/bash", &argv, functions) : "";
}

const char *functions_code(const struct words *entries, const struct words *names)
{
    struct words functions = {0}, lines = {0};
    for (char *const *it = words_vector(entries); *it; it++)
        if (function_of(entry_name(*it)))
            words_add(&functions, *it);
    for (char *const *it = words_vector(names); *it; it++)
        if (function_of(span_of(*it)))
            words_add(&lines, format("unset -f %s\n", shell_quoted(function_of(span_of(*it)))));
    const char *code = format("%s%s", words_join(&lines, ""), definitions(&functions));
    /* In its POSIX mode, bash would end at a function's name that is no identifier. */
    return *code ? format("case ${BASH_VERSION:+:$SHELLOPTS:} in '' | *:posix:*) ;; "
                          "*) eval %s;; esac\n",
                          shell_quoted(code))
                 : "";
}

static void quote_for_sh(FILE *out, const char *text)
{
    fputs(shell_quoted(text), out);
}

static void quote_for_csh(FILE *out, const char *text)
{
    fputc('\'', out);
    for (; *text; text++) {
        if (text_has("'\\!", *text))
            fprintf(out, "'\\%c'", *text);
        else
            fprintf(out, *text == '\n' ? "\\%c" : "%c", *text);
    }
    fputc('\'', out);
}

static void quote_for_fish(FILE *out, const char *text)
{
    fputs("''", out);
    for (; *text; text++) {
        bool is_plain = is_identifier((struct span){text, 1}) || text_has("0123456789./-", *text);
        fprintf(out, is_plain ? "%c" : "\\X%02x", (unsigned char)*text);
    }
}

static const struct dialect dialects[] = {
    {DIALECT_SH, quote_for_sh, .set = "export \1=\2\n", .unset = "unset -v \1\n",
     .prepend = "\1=\2${\1:+:$\1}; export \1\n", .append = "\1=${\1:+$\1:}\2; export \1\n",
     .if_readable = "if test -r \2; then\n", .if_succeeds = "if (eval \2); then\n",
     .otherwise_run = "else /bin/sh -c \2; fi\n", .obey = "eval \"$(\2 \1)\"", .pid = "$$",
     .hush = "", /* the caller has to do that, for eval itself is traced */
     .unhush = SH_UNHUSH},
    {DIALECT_CSH, quote_for_csh, .set = "setenv \1 \2\n", .unset = "unsetenv \1\n",
     .prepend =
         "if ( ! $?\1 ) setenv \1\nif ( x${\1:q} != x ) setenv \1 :${\1:q}\nsetenv \1 \2${\1:q}\n",
     .append =
         "if ( ! $?\1 ) setenv \1\nif ( x${\1:q} != x ) setenv \1 ${\1:q}:\nsetenv \1 ${\1:q}\2\n",
     .if_readable = "if ( -r \2 ) then\n",
     .if_succeeds = "/bin/sh -c \2\nif ( $status == 0 ) then\n",
     .otherwise_run = "else\n/bin/sh -c \2\nendif\n",
     /* A pipeline would stay in its table of jobs. The empty quotes keep an alias out. */
     .obey = "set " NEWLINE "='\\\n'; \"\"eval \"`\2 \1`\"; unset " NEWLINE, .pid = "$$",
     .hush = "set " SAVED_FLAGS "=$?echo$?verbose; unset echo verbose\n",
     .unhush = "if ( $" SAVED_FLAGS " =~ ?1 ) set verbose\nif ( $" SAVED_FLAGS
               " =~ 1? ) set echo\nunset " SAVED_FLAGS "\n"},
    {DIALECT_FISH, quote_for_fish, .set = "set -gx \1 \2\n", .unset = "set -eg \1\n",
     .prepend = "if test -n \"$\1\"; set -gx \1 \2:\"$\1\"; else; set -gx \1 \2; end\n",
     .append = "if test -n \"$\1\"; set -gx \1 \"$\1\":\2; else; set -gx \1 \2; end\n",
     .if_readable = "if test -r \2\n", .if_succeeds = "if /bin/sh -c \2\n",
     .otherwise_run = "else; /bin/sh -c \2; end\n", .obey = "\2 \1 | source", .pid = "$fish_pid",
     .hush = "set -l fish_trace\n", .unhush = ""},
};

const struct dialect *dialect_of(char letter)
{
    return &dialects[letter == DIALECT_CSH ? 1 : letter == DIALECT_FISH ? 2 : 0];
}

void write_form(FILE *out, const struct dialect *dialect, const char *form, struct span name,
                const char *text)
{
    for (; *form; form++) {
        if (*form == '\1')
            fwrite(name.at, 1, name.size, out);
        else if (*form == '\2')
            dialect->quote(out, text);
        else
            fputc(*form, out);
    }
}

void write_each(FILE *out, const struct dialect *dialect, const char *form,
                const struct words *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        write_form(out, dialect, form, entry_name(entries->at[i]), entry_value(entries->at[i]));
}

const char *code_to_obey(const struct dialect *dialect, const char *program, const char *arguments)
{
    struct writer writer;
    write_form(writer_open(&writer), dialect, dialect->obey, span_of(arguments), program);
    return writer_close(&writer);
}

/* csh joins the lines of a command's output. */
const char *code_to_be_obeyed(const struct dialect *dialect, const char *code)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *code; code++) {
        if (dialect->letter == DIALECT_CSH && text_after(code, "\\\n"))
            fputs("'$" NEWLINE ":q'", out), code++;
        else
            fputc(dialect->letter == DIALECT_CSH && *code == '\n' ? ';' : *code, out);
    }
    return writer_close(&writer);
}
