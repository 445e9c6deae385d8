#include "launch/surroundings.h"

#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/message.h"
#include "launch/allocation.h"
#include "launch/log.h"

#define MAX_JOB_AD_SIZE ((size_t)1 << 20)

static void refuse_disagreement(const struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    struct identity first = family_identify(plan, FAMILY_OPEN_MPI, words_vector(&launch->env));
    struct identity second = family_identify(plan, FAMILY_HYDRA, words_vector(&launch->env));
    if (first.rank != second.rank || first.size != second.size ||
        first.local_rank != second.local_rank)
        fail(
            "two MPIs disagree: OMPI_COMM_WORLD_RANK makes this rank %d of %d, PMI_RANK rank %d of "
            "%d; name the inner launcher's variable with --rank-env",
            first.rank, first.size, second.rank, second.size);
}

void surroundings_find_innermost(struct launch *launch)
{
    uint32_t marks[FAMILY_COUNT], *seen = launch->view.state.marks;
    families_mark(&launch->view.plan, words_vector(&launch->env), marks);
    /* Other launchers set PMI_RANK too, but only Hydra sets this. */
    bool in_hydra = (marks[FAMILY_HYDRA] || marks[FAMILY_HYDRA_PORT]) &&
                    env_get(&launch->env, "MPI_LOCALRANKID");
    bool in_mpi = in_hydra || marks[FAMILY_OPEN_MPI] || marks[FAMILY_MVAPICH2];
    bool is_task =
        marks[FAMILY_SLURM] && text_to_index(env_get(&launch->env, "SLURM_TASK_PID")) == getpid();
    bool in_interactive_step = env_get(&launch->env, "SLURM_PTY_PORT") && !is_task;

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
        program_named(&launch->view.plan, launch->name).kind != PROGRAM_LAUNCHER)
        refuse_disagreement(launch);
}

static long number_in_ad(const char *ad, const char *attribute)
{
    uint32_t number = 0;
    const char *line = strstr(ad, format("\n%s = ", attribute));
    const char *digits = line ? strchr(line, '=') + 2 : "";
    return text_take_number(&digits, &number) ? (long)number : -1;
}

static const char *schedulers_job_id(const struct words *env)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};
    const char *ad_file = env_get(env, "_CONDOR_JOB_AD");
    const char *ad = ad_file ? read_file(ad_file, MAX_JOB_AD_SIZE).at : NULL;
    if (ad && (ad = format("\n%s", ad), number_in_ad(ad, "ClusterId") >= 0))
        return format("%ld.%ld", number_in_ad(ad, "ClusterId"), number_in_ad(ad, "ProcId"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (env_get(env, names[i]))
            return env_get(env, names[i]);
    return env_get(env, "SGE_ROOT") ? env_get(env, "JOB_ID") : NULL;
}

void surroundings_note_job(struct launch *launch)
{
    struct state *state = &launch->decision.next;
    const char *job = schedulers_job_id(&launch->env);
    /* Where each rank begins its own chain, the launcher's id is the one that they share. */
    if (!job && launch->begins_chain && state->role == ROLE_RANK) {
        const char *name = family_variable(&launch->view.plan, state->identity.family, FAMILY_JOB);
        job = name ? env_get(&launch->env, name) : NULL;
    }
    log_note_fact(state, LOG_JOB, job);
    log_note_fact(state, LOG_ALLOCATION, allocation_in(words_vector(&launch->env)));
}
