#include "helper/step/naming.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/siphash.h"
#include "common/io.h"
#include "common/memory.h"

enum {
    MAX_PROC_SIZE = 1 << 20,
    MAX_ANCESTORS = 16,
};

static int32_t parent_of(int32_t pid)
{
    const char *status = read_file(format("/proc/%d/status", pid), MAX_PROC_SIZE).at;
    const char *digits = status ? strstr(status, "\nPPid:\t") : NULL;
    uint32_t parent = 0;
    if (digits)
        text_take_number(&(const char *){digits + strlen("\nPPid:\t")}, &parent);
    return (int32_t)parent;
}

static struct words command_of_daemon(void)
{
    int32_t pid = getppid();
    for (int level = 0; pid > 1 && level < MAX_ANCESTORS; level++, pid = parent_of(pid)) {
        struct span bytes = read_file(format("/proc/%d/cmdline", pid), MAX_PROC_SIZE);
        struct words words = {0};
        for (const char *at = bytes.at; at && at < bytes.at + bytes.size; at += strlen(at) + 1)
            words_add(&words, at);
        if (words.count && is_daemon(text_base_name(words.at[0])))
            return words;
    }
    return (struct words){0};
}

static const struct launcher *launcher_of_family(int32_t family)
{
    const struct launcher *it = launchers;
    while (it->kind && (!it->ranks.rank || it->ranks.family != family))
        it++;
    return it;
}

/* These tell apart what one launcher starts in turn, as for MPI_Comm_spawn. */
static struct words ids_from_launcher(const struct hop *hop)
{
    struct identity identity = hop->decision.next.identity;
    const struct launcher *launcher = launcher_of_family(identity.family);
    const struct rank_variables *ranks = &launcher->ranks;
    struct words ids = {0}, daemon = ranks->daemon_options ? command_of_daemon() : ids;
    WORDS_ADD(&ids, env_get(&hop->env, ranks->launch_id));
    WORDS_ADD(&ids, launcher->job_ad ? log_fact(&hop->log, LOG_JOB) : NULL);
    for (const char *const *it = ranks->launch_parts; it && *it; it++)
        WORDS_ADD(&ids, env_get(&hop->env, *it));
    for (size_t i = 1; i < daemon.count; i++)
        if (set_has(ranks->daemon_options, span_of(daemon.at[i - 1])))
            words_add(&ids, daemon.at[i]);
    if (launcher->is_on_each_host && identity.size == identity.local_size && !hop->begins_chain)
        words_add(&ids, format("%s %d", hop->view.plan.run_id, getppid()));
    return ids;
}

const char *name_of_launch(const struct hop *hop)
{
    const struct state *state = &hop->decision.next;
    struct words ids = ids_from_launcher(hop);
    if (!ids.count && !state->launch_time)
        return NULL;
    char date[sizeof "20260101-235959-"] = "";
    if (state->launch_time)
        strftime(date, sizeof date, "%Y%m%d-%H%M%S-", gmtime(&(time_t){state->launch_time}));
    const char *text = format("%u %s", state->launch_number, words_join(&ids, " "));
    return format("%s%012" PRIx64, date, siphash("envprop: launch.", span_of(text)) >> 16);
}
