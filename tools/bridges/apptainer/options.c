#include "bridges/apptainer/options.h"

#include <string.h>

#include "base/glob.h"
#include "common/io.h"
#include "common/memory.h"

#define MAX_ENV_FILE_SIZE ((size_t)1 << 20)

/* Apptainer 1.4, and from documentation SingularityCE 4. */
#define WITH_VALUE                                                                                 \
    "add-caps app apply-cgroups authfile bind blkio-weight blkio-weight-device cdi-dirs "          \
    "cpu-shares "                                                                                  \
    "cpus cpuset-cpus cpuset-mems cwd device dns docker-host docker-password docker-username "     \
    "drop-caps env env-file fusemount home hostname memory memory-reservation memory-swap mount "  \
    "netns-path network network-args no-mount overlay pem-path pids-limit pwd scratch security "   \
    "shell tmpdir workdir"
#define WITHOUT_VALUE                                                                              \
    "allow-setuid cleanenv compat contain containall disable-cache docker-login fakeroot help "    \
    "ignore-* intel-hpu ipc keep-privs net no-eval no-home no-https no-init no-pid no-privs "      \
    "no-umask nv nvccli oom-kill-disable passphrase pid rocm sharens unsquash userns uts "         \
    "writable "                                                                                    \
    "writable-tmpfs"
#define LETTERS_WITH_VALUE "BHoSWs"

static void note_assignments(struct container_call *call, const char *text, const char *separators)
{
    struct words items = words_split(text, separators);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = trimmed(span_of(items.at[i])), *exported = text_after(item, "export ");
        words_add(&call->assigned, exported ? exported : item + (item[0] == '"'));
    }
}

/* These two return the number of words that the option takes up, 0 if that is unknown. */
static size_t read_long(struct container_call *call, const char *const words[])
{
    const char *typed = words[0] + strlen("--");
    struct span name = entry_name(typed);
    bool takes_next = !text_has(typed, '=') && glob_match_any(WITH_VALUE, name) && words[1];
    const char *value = takes_next ? words[1] : entry_value(typed);
    if (span_is(name, "env"))
        note_assignments(call, value, ",");
    if (span_is(name, "env-file"))
        note_assignments(call, peek_file(value, MAX_ENV_FILE_SIZE).at, "\n");
    call->cleans |= glob_match_any("cleanenv containall compat", name);
    call->evaluates &= !glob_match_any("no-eval compat", name);
    call->can_bind &= !span_is(name, "writable"); /* there a missing mount point is fatal */
    bool is_known =
        takes_next || !name.size || text_has(typed, '=') || glob_match_any(WITHOUT_VALUE, name);
    return is_known || !words[1] || words[1][0] == '-' ? 1 + (size_t)takes_next : 0;
}

static size_t read_letters(struct container_call *call, const char *const words[])
{
    for (const char *at = words[0] + 1; *at; at++) {
        call->can_bind &= *at != 'w';
        call->cleans |= *at == 'e' || *at == 'C';
        if (text_has(LETTERS_WITH_VALUE, *at))
            return at[1] || !words[1] ? 1 : 2;
    }
    return 1;
}

static bool is_switched_on(const struct words *env, const char *option)
{
    return env_get(env, format("APPTAINER_%s", option)) ||
           env_get(env, format("SINGULARITY_%s", option));
}

struct container_call container_call_read(const struct words *argv, const struct words *env)
{
    struct container_call call = {
        .evaluates = !is_switched_on(env, "NO_EVAL") && !is_switched_on(env, "COMPAT"),
        .can_bind = !is_switched_on(env, "WRITABLE"),
    };
    size_t next = 1;
    while (next < argv->count && argv->at[next][0] == '-')
        next += 1 + (size_t)glob_match_any("-c --config", span_of(argv->at[next]));
    if (next >= argv->count || !glob_match_any("exec run shell test", span_of(argv->at[next])))
        return call;

    call.action = next++;
    while (next < argv->count && argv->at[next][0] == '-') {
        const char *const *words = argv->at + next;
        size_t count = words[0][1] == '-' ? read_long(&call, words) : read_letters(&call, words);
        if (!count)
            return call;
        next += count;
    }
    call.image = next < argv->count ? next : 0;
    call.can_bind &= !call.image || !text_after(argv->at[call.image], "instance://");
    return call;
}
