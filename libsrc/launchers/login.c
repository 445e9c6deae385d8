#include "launchers/login.h"

#include <sys/ioctl.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/syscall.h"

struct options {
    bool logs_in, has_text, is_interactive, reads_input, skips_profile, skips_rc, skips_bash_env;
    size_t operand;
};

static void read_letters(struct options *options, const char *word)
{
    options->logs_in |= text_has(word, 'l');
    options->has_text |= text_has(word, 'c');
    options->is_interactive |= text_has(word, 'i');
    options->reads_input |= text_has(word, 's');
    options->skips_bash_env |= text_has(word, 'p') || text_has(word, 'r');
}

static struct options read_options(char *const argv[])
{
    struct options options = {.logs_in = *argv[0] == '-', .operand = 1};
    for (const char *word; (word = argv[options.operand]) && text_has("-+", *word);) {
        bool is_long = text_after(word, "--"), is_last = IS_ANY(span_of(word), "-", "--");
        const char *next = argv[++options.operand];
        if (is_last)
            break;
        if (*word == '-' && !is_long)
            read_letters(&options, word);
        bool has_value = next && (is_long ? IS_ANY(span_of(word), "--rcfile", "--init-file")
                                          : text_has(word, 'o') || text_has(word, 'O'));
        options.operand += has_value;
        options.logs_in |= text_equal(word, "--login");
        options.skips_profile |= IS_ANY(span_of(word), "--noprofile", "--help", "--version");
        options.skips_rc |= text_equal(word, "--norc");
        options.skips_bash_env |= IS_ANY(span_of(word), "--posix", "--restricted") ||
                                  (has_value && IS_ANY(span_of(next), "posix", "privileged"));
    }
    return options;
}

static bool input_is_terminal(void)
{
    struct winsize size;
    return SYSTEM_CALL(SYS_ioctl, 0, TIOCGWINSZ, (long)&size) == 0;
}

/* It then takes itself for the shell that sshd has started, and reads ~/.bashrc. */
static bool is_first_bash_below_ssh(char *const envp[])
{
    return (envp_value(envp, "SSH_CLIENT") || envp_value(envp, "SSH2_CLIENT")) &&
           text_to_index(envp_value(envp, "SHLVL")) < 1;
}

static enum login_way way_for(const char *shell, struct options options, const char *operand,
                              char *const envp[])
{
    bool is_bash = text_equal(shell, "bash");
    if (options.has_text && !operand)
        return LOGIN_NONE;
    if (!options.logs_in)
        return is_bash && options.has_text && !options.skips_rc && !options.is_interactive &&
                       is_first_bash_below_ssh(envp)
                   ? LOGIN_BY_PREFIX
                   : LOGIN_NONE;
    bool runs_input = !options.has_text && (!operand || options.reads_input);
    if (options.skips_profile || (runs_input && (options.is_interactive || input_is_terminal())))
        return LOGIN_NONE;
    const char *inherited = envp_value(envp, "SHELLOPTS");
    if (is_bash && !options.skips_bash_env && !options.is_interactive &&
        !envp_value(envp, "POSIXLY_CORRECT") &&
        !(inherited && IS_ANY(span_of(inherited), "*posix*", "*privileged*")))
        return LOGIN_BY_BASH_ENV;
    return options.has_text && IS_ANY(span_of(shell), "bash", "sh", "dash", "zsh")
               ? LOGIN_BY_PREFIX
               : LOGIN_OUT_OF_REACH;
}

struct login login_of(char *const argv[], char *const envp[])
{
    const char *shell = argv && *argv ? text_base_name(*argv + (**argv == '-')) : "";
    if (!argv || !*argv || !is_shell(span_of(shell)))
        return (struct login){LOGIN_NONE, shell, 0};
    struct options options = read_options(argv);
    return (struct login){way_for(shell, options, argv[options.operand], envp), shell,
                          options.operand};
}
