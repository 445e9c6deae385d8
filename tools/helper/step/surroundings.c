#include "helper/step/surroundings.h"

#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "plan/ranks.h"

#define MAX_JOB_AD_SIZE ((size_t)1 << 20)

/* Two MPIs, either of which may be the inner one. */
static void refuse_disagreement(const struct hop *hop, uint32_t families)
{
    const struct plan *plan = &hop->view.plan;
    struct identity first = {.family = -1};
    for (int family = 0; family < FAMILY_COUNT; family++) {
        struct rank_variables ranks = family_variables(plan, family);
        if (!(families & FAMILY_BIT(family)) || !ranks.size || !ranks.repeats)
            continue;
        struct identity it = families_identify(plan, FAMILY_BIT(family), words_vector(&hop->env));
        if (first.family >= 0 &&
            (first.rank != it.rank || first.size != it.size || first.local_rank != it.local_rank))
            fail("two MPIs disagree: %s makes this rank %d of %d, %s rank %d of %d; name the inner "
                 "launcher's variable with --rank-env",
                 family_variables(plan, first.family).rank, first.rank, first.size, ranks.rank,
                 it.rank, it.size);
        first = it;
    }
}

void surroundings_find_innermost(struct hop *hop)
{
    uint32_t marks[FAMILY_COUNT], outer = 0, inner = 0, earlier = 0, imitated = 0;
    families_mark(&hop->view.plan, words_vector(&hop->env), marks);
    bool is_settled = marks[FAMILY_CUSTOM];
    for (const struct launcher *it = launchers; it->kind; it++) {
        const struct rank_variables *ranks = it->ranks;
        if (!ranks)
            continue;
        uint32_t own = marks[ranks->family] ? FAMILY_BIT(ranks->family) : 0;
        if (own && text_to_index(env_get(&hop->env, ranks->task_pid)) == getpid()) {
            outer = earlier, inner = 0;
            break;
        }
        if (env_get(&hop->env, ranks->shell_sign))
            outer |= own, imitated |= ranks->imitates;
        if (own && ranks->runs_inside && (!ranks->proof || env_get(&hop->env, ranks->proof)))
            outer |= ranks->runs_inside, inner |= own, imitated &= ranks->repeats ? 0 : ~0U;
        is_settled |= own && it->is_on_each_host;
        earlier |= own;
    }
    for (int family = 0; family < FAMILY_COUNT; family++)
        if ((outer | imitated) & FAMILY_BIT(family))
            hop->view.state.marks[family] = marks[family];
    if (!is_settled &&
        decide(&hop->view.plan, &hop->view.state, hop->name, words_vector(&hop->argv), NULL)
                .launcher->kind != PROGRAM_LAUNCHER)
        refuse_disagreement(hop, inner);
}

static long number_in_ad(const char *ad, const char *attribute)
{
    uint32_t number = 0;
    const char *line = strstr(ad, format("\n%s = ", attribute));
    const char *digits = line ? strchr(line, '=') + 2 : "";
    return text_take_number(&digits, &number) ? (long)number : -1;
}

static const char *job_id_of(const struct launcher *scheduler, const struct words *env)
{
    const char *ad_file = env_get(env, scheduler->job_ad);
    const char *ad = ad_file ? read_file(ad_file, MAX_JOB_AD_SIZE).at : NULL;
    if (ad && (ad = format("\n%s", ad), number_in_ad(ad, "ClusterId") >= 0))
        return format("%ld.%ld", number_in_ad(ad, "ClusterId"), number_in_ad(ad, "ProcId"));
    return !scheduler->job_sign || env_get(env, scheduler->job_sign)
               ? env_get(env, scheduler->job_id)
               : NULL;
}

/* Each component of a job may have its own list, under a longer name. */
static const char *hosts_of(const struct launcher *scheduler, const struct words *env)
{
    struct words lists = {0};
    for (size_t i = 0; scheduler->host_list && i < env->count; i++)
        if (glob_match(span_of(scheduler->host_list), entry_name(env->at[i])))
            words_add(&lists, entry_value(env->at[i]));
    return words_join(&lists, ",");
}

void surroundings_note_job(struct hop *hop)
{
    const struct state *state = &hop->decision.next;
    const char *job = NULL, *hosts = NULL;
    for (const struct launcher *it = launchers; it->kind; it++) {
        const char *id = job_id_of(it, &hop->env);
        job = id && (!job || it->job_ad) ? id : job; /* HTCondor also runs inside others' jobs */
        hosts = hosts && *hosts ? hosts : hosts_of(it, &hop->env);
    }
    /* Where each rank begins its own chain, the launcher's id is the one that they share. */
    if (!job && hop->begins_chain && state->role == ROLE_RANK)
        job =
            env_get(&hop->env, family_variables(&hop->view.plan, state->identity.family).launch_id);
    log_note_fact(&hop->log, LOG_JOB, job);
    log_note_fact(&hop->log, LOG_ALLOCATION, hosts && *hosts ? hosts : NULL);
}
