#include "bridges/slurm/options.h"

#include <string.h>

#include "common/memory.h"

/* Slurm 22.05 to 26.05. SPANK plugins add more. */
#define WITH_VALUE                                                                                 \
    "accel-bind account acctg-freq autocomplete bb bbf bcast-exclude begin chdir cluster "         \
    "cluster-constraint clusters comment constraint container container-id context core-spec "     \
    "cores-per-socket cpu-bind cpu-freq cpu_bind cpus-per-gpu cpus-per-task deadline delay-boot "  \
    "dependency distribution epilog error exclude export extra extra-node-info gid gpu-bind "      \
    "gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group hint "    \
    "ignore-signals input job-name jobid licenses mail-type mail-user mcs-label mem mem-bind "     \
    "mem-per-cpu mem-per-gpu mem-update mincpus mpi msg-timeout network nodefile nodelist nodes "  \
    "ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres "     \
    "open-mode output pack-group partition power prefer priority profile prolog qos relative "     \
    "reservation resources runtime segment signal slurmd-debug sockets-per-node switches "         \
    "task-epilog task-prolog tasks-per-node thread-spec threads threads-per-core time time-min "   \
    "tmp treewidth tres-bind tres-per-task uid wckey "
/* These take a value only after "=". */
#define WITHOUT_VALUE                                                                              \
    "consolidate-segments contiguous exclusive help hold nice no-kill oom-kill-step overcommit "   \
    "oversubscribe parsable propagate quiet reboot resv-ports spread-job spread-segments stepmgr " \
    "test-only usage use-min-nodes verbose version "

static const struct syntax {
    const char *with_value, *without_value;
    const char *letters_with_value, *letters_with_attached_value;
} syntaxes[] = {
    [SLURM_SRUN] = {WITH_VALUE "wait",
                    WITHOUT_VALUE
                    "async bcast compress debugger-test disable-status exact "
                    "external-launcher immediate interactive kill-on-bad-exit label "
                    "multi-prog no-allocate overlap preserve-env pty quit-on-interrupt "
                    "send-libs unbuffered wait-for-children whole x11",
                    "ABCDFGJLMNSTWbcdeimnopqrtwx", "IKk"},
    [SLURM_SBATCH] = {WITH_VALUE "array batch export-file kill-on-invalid-dep wait-all-nodes wrap",
                      WITHOUT_VALUE "external get-user-env ignore-pbs no-requeue requeue wait",
                      "ABCDFGJLMNSabcdeimnopqtwx", "k"},
};

struct match {
    const char *name;
    bool takes_value;
    bool is_exact;
    unsigned count;
};

static void search_names(const char *names, struct span typed, bool take_values,
                         struct match *match)
{
    for (struct span name; !match->is_exact && text_next_word(&names, " ", &name);)
        if (name.size >= typed.size && !strncmp(name.at, typed.at, typed.size))
            *match = (struct match){copy_span(name), take_values, name.size == typed.size,
                                    match->count + 1};
}

/* These two return the number of words that the option takes up. */
static size_t read_long(const struct syntax *syntax, const char *const words[],
                        struct slurm_section *section)
{
    const char *typed = words[0] + strlen("--");
    struct match match = {0};
    search_names(syntax->with_value, entry_name(typed), true, &match);
    search_names(syntax->without_value, entry_name(typed), false, &match);
    bool has_value = text_has(typed, '=');
    if (!match.is_exact && match.count != 1) {
        if (!has_value && words[1] && words[1][0] != '-')
            section->unknown = words[0];
        return 1;
    }
    bool takes_next = match.takes_value && !has_value && words[1];
    env_set(&section->found, match.name, takes_next ? words[1] : entry_value(typed));
    return 1 + takes_next;
}

static size_t read_letters(const struct syntax *syntax, const char *const words[],
                           struct slurm_section *section)
{
    for (const char *at = words[0] + 1; *at && !text_has(syntax->letters_with_attached_value, *at);
         at++) {
        if (*at == 'h' || *at == 'V')
            env_set(&section->found, "help", "");
        if (!text_has(syntax->letters_with_value, *at))
            continue;
        bool takes_next = !at[1] && words[1];
        if (*at == 'J')
            env_set(&section->found, "job-name", takes_next ? words[1] : at + 1);
        return 1 + takes_next;
    }
    return 1;
}

struct slurm_section slurm_read_section(enum slurm_command command, const struct words *argv,
                                        size_t *next)
{
    struct slurm_section section = {0};
    while (*next < argv->count && argv->at[*next][0] == '-' && argv->at[*next][1] &&
           !section.ends_with_dashes) {
        const char *const *words = argv->at + *next;
        section.ends_with_dashes = text_equal(words[0], "--");
        size_t count = section.ends_with_dashes ? 0
                       : words[0][1] == '-'     ? read_long(&syntaxes[command], words, &section)
                                                : read_letters(&syntaxes[command], words, &section);
        for (size_t i = 0; i < count; i++)
            words_add(&section.options, words[i]);
        *next += count + section.ends_with_dashes;
    }
    for (; *next < argv->count && !text_equal(argv->at[*next], ":"); ++*next)
        words_add(&section.command, argv->at[*next]);
    ++*next;
    return section;
}

const char *slurm_option(const struct slurm_section *section, const char *name)
{
    return env_get(&section->found, name);
}

bool slurm_starts_nothing(const struct slurm_section *section)
{
    const char *mpi = slurm_option(section, "mpi");
    return slurm_option(section, "help") || slurm_option(section, "usage") ||
           slurm_option(section, "version") || slurm_option(section, "test-only") ||
           (mpi && text_equal(mpi, "list"));
}

bool slurm_export_is_in_doubt(const struct slurm_section *section)
{
    for (size_t i = 0; section->unknown && i < section->command.count; i++)
        if (text_after(section->command.at[i], "--exp"))
            return true;
    return false;
}

void slurm_spell_section(const struct slurm_section *section, struct words *argv)
{
    words_add_all(argv, words_vector(&section->options));
    if (section->ends_with_dashes)
        words_add(argv, "--");
    words_add_all(argv, words_vector(&section->command));
}
