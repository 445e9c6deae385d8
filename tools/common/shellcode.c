#include "common/shellcode.h"

#include <string.h>

#include "base/glob.h"
#include "common/io.h"
#include "common/memory.h"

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
