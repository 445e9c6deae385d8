#include "helper/step/surroundings.h"

#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "plan/ranks.h"

#define MAX_JOB_AD_SIZE ((size_t)1 << 20)

static void refuse_disagreement(const struct hop *hop)
{
    const struct plan *plan = &hop->view.plan;
    struct identity first =
        families_identify(plan, FAMILY_BIT(FAMILY_OPEN_MPI), words_vector(&hop->env));
    struct identity second =
        families_identify(plan, FAMILY_BIT(FAMILY_HYDRA), words_vector(&hop->env));
    if (first.rank != second.rank || first.size != second.size ||
        first.local_rank != second.local_rank)
        fail(
            "two MPIs disagree: OMPI_COMM_WORLD_RANK makes this rank %d of %d, PMI_RANK rank %d of "
            "%d; name the inner launcher's variable with --rank-env",
            first.rank, first.size, second.rank, second.size);
}

void surroundings_find_innermost(struct hop *hop)
{
    uint32_t marks[FAMILY_COUNT], *seen = hop->view.state.marks;
    families_mark(&hop->view.plan, words_vector(&hop->env), marks);
    /* Other launchers set PMI_RANK too, but only Hydra sets this. */
    bool in_hydra =
        (marks[FAMILY_HYDRA] || marks[FAMILY_HYDRA_PORT]) && env_get(&hop->env, "MPI_LOCALRANKID");
    bool in_mpi = in_hydra || marks[FAMILY_OPEN_MPI] || marks[FAMILY_MVAPICH2];
    bool is_task =
        marks[FAMILY_SLURM] && text_to_index(env_get(&hop->env, "SLURM_TASK_PID")) == getpid();
    bool in_interactive_step = env_get(&hop->env, "SLURM_PTY_PORT") && !is_task;

    if (is_task)
        seen[FAMILY_TORCH] = marks[FAMILY_TORCH];
    else if (in_mpi || marks[FAMILY_FLUX] || in_interactive_step)
        seen[FAMILY_SLURM] = marks[FAMILY_SLURM];
    if (in_interactive_step && !in_mpi) { /* what Slurm's MPI plugins have set */
        seen[FAMILY_HYDRA] = marks[FAMILY_HYDRA];
        seen[FAMILY_PMIX] = marks[FAMILY_PMIX];
    }
    if (in_hydra && marks[FAMILY_HYDRA] && marks[FAMILY_OPEN_MPI] && !is_task &&
        !marks[FAMILY_CUSTOM] && !marks[FAMILY_TORCH] &&
        decide(&hop->view.plan, &hop->view.state, hop->name, words_vector(&hop->argv), NULL)
                .launcher->kind != PROGRAM_LAUNCHER)
        refuse_disagreement(hop);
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
