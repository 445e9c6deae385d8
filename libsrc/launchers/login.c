#include "launchers/login.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/search.h"
#include "base/syscall.h"

struct options {
    bool logs_in, has_text, is_interactive, reads_input, skips_profile, skips_rc, skips_bash_env,
        starts_nothing;
    bool is_fast, has_odd_letter; /* -f, and any that tcsh does not combine with -c */
    size_t operand;
};

static void read_letters(struct options *options, const char *word)
{
    options->logs_in |= text_has(word, 'l');
    options->has_text |= text_has(word, 'c');
    options->is_interactive |= text_has(word, 'i');
    options->reads_input |= text_has(word, 's');
    options->is_fast |= text_has(word, 'f');
    options->has_odd_letter |= glob_match(span_of("-*[!cefmvVxX]*"), span_of(word));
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
        options.skips_profile |= text_equal(word, "--noprofile");
        options.starts_nothing |= IS_ANY(span_of(word), "--help", "--version");
        options.skips_rc |= IS_ANY(span_of(word), "--norc", "--no-rcs", "--no-config", "-N");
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

static bool has_file(const char *folder, const char *name)
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, (long)folder, O_PATH | O_CLOEXEC);
    bool has = fd >= 0 && !SYSTEM_CALL(SYS_faccessat, fd, (long)name, F_OK);
    SYSTEM_CALL(SYS_close, fd);
    return has;
}

/* These read a file of the user's at every start. */
static enum login_way way_past_own_file(const char *shell, struct options options,
                                        const char *operand, char *const envp[])
{
    const char *home = envp_value(envp, "HOME");
    if (options.is_fast || options.skips_rc || options.is_interactive)
        return LOGIN_NONE;
    if (text_equal(shell, "fish"))
        return LOGIN_BY_OPTION;
    if (text_equal(shell, "zsh"))
        return !has_file(envp_value(envp, "ZDOTDIR") ? envp_value(envp, "ZDOTDIR") : home,
                         ".zshenv")
                   ? LOGIN_NONE
               : options.has_text ? LOGIN_BY_PREFIX
                                  : LOGIN_OUT_OF_REACH;
    if (options.has_odd_letter ||
        (!options.has_text && (!operand || options.logs_in ||
                               !(has_file(home, ".tcshrc") || has_file(home, ".cshrc")))) ||
        (text_equal(shell, "csh") && !is_same_file("/bin/csh", "/bin/tcsh")))
        return LOGIN_OUT_OF_REACH;
    return options.has_text ? LOGIN_BY_PREFIX : LOGIN_BY_SOURCE;
}

static enum login_way way_for(const char *shell, struct options options, const char *operand,
                              char *const envp[])
{
    bool is_bash = text_equal(shell, "bash");
    bool runs_input = !options.has_text && (!operand || options.reads_input);
    if ((options.has_text && !operand) || (options.logs_in && options.skips_profile) ||
        options.starts_nothing || (runs_input && (options.is_interactive || input_is_terminal())))
        return LOGIN_NONE;
    if (IS_ANY(span_of(shell), "csh", "tcsh", "fish") ||
        (text_equal(shell, "zsh") && !options.logs_in))
        return way_past_own_file(shell, options, operand, envp);
    if (!options.logs_in)
        return is_bash && options.has_text && !options.skips_rc && !options.is_interactive &&
                       is_first_bash_below_ssh(envp)
                   ? LOGIN_BY_PREFIX
                   : LOGIN_NONE;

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

bool login_is_mended_by_words(enum login_way way)
{
    return way == LOGIN_BY_PREFIX || way == LOGIN_BY_SOURCE || way == LOGIN_BY_OPTION;
}
