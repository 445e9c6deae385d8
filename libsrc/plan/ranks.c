#include "plan/ranks.h"

#include "base/initials.h"
#include "base/names.h"

/* Arrays, not pointers: the loader has nothing to relocate. */
static const char variables[FAMILY_COUNT][FAMILY_VARIABLE_COUNT][28] = {
    [FAMILY_TORCH] = {"TORCHELASTIC_RUN_ID", "RANK", "", "RANK", "WORLD_SIZE", "LOCAL_RANK",
                      "LOCAL_WORLD_SIZE", ""},
    [FAMILY_OPEN_MPI] = {"OMPI_COMM_WORLD_RANK", "", "", "OMPI_COMM_WORLD_RANK",
                         "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
                         "OMPI_COMM_WORLD_LOCAL_SIZE", "PMIX_NAMESPACE"},
    [FAMILY_HYDRA] = {"PMI_RANK", "", "", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID",
                      "MPI_LOCALNRANKS", "I_MPI_HYDRA_UUID"},
    [FAMILY_HYDRA_PORT] = {"PMI_ID", "", "", "PMI_ID", "", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
                           ""},
    [FAMILY_MVAPICH2] = {"MV2_COMM_WORLD_RANK", "", "", "MV2_COMM_WORLD_RANK",
                         "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
                         "MV2_COMM_WORLD_LOCAL_SIZE", "MPIRUN_ID"},
    [FAMILY_JSRUN] = {"JSM_NAMESPACE_RANK", "", "", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
                      "JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE", ""},
    [FAMILY_FLUX] = {"FLUX_TASK_RANK", "FLUX_JOB_ID", "", "FLUX_TASK_RANK", "FLUX_JOB_SIZE",
                     "FLUX_TASK_LOCAL_ID", "", "FLUX_JOB_ID"},
    [FAMILY_PALS] = {"PALS_RANKID", "PALS_APID", "", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID",
                     "PALS_LOCAL_SIZE", "PALS_APID"},
    [FAMILY_ALPS] = {"ALPS_APP_PE", "", "", "ALPS_APP_PE", "", "", "", "ALPS_APP_ID"},
    [FAMILY_SLURM] = {"SLURM_PROCID", "SLURM_STEP_ID", "SLURM_TASK_PID", "SLURM_PROCID",
                      "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_GTIDS", ""},
    [FAMILY_LSF] = {"LSF_PM_TASKID", "", "", "LSF_PM_TASKID", "", "", "", ""},
    [FAMILY_CONDOR] = {"_CONDOR_SLOT", "", "", "_CONDOR_PROCNO", "_CONDOR_NPROCS", "_CONDOR_SLOT",
                       "", ""},
    [FAMILY_PMIX] = {"PMIX_RANK", "PMIX_NAMESPACE", "", "PMIX_RANK", "", "", "", "PMIX_NAMESPACE"},
};

/* Flux, PALS, jsrun and Slurm set PMI_RANK or Open MPI's variables beside their own. */
static const uint8_t innermost_first[FAMILY_COUNT] = {
    FAMILY_CUSTOM, FAMILY_TORCH,    FAMILY_SLURM, FAMILY_JSRUN,      FAMILY_FLUX,
    FAMILY_PALS,   FAMILY_OPEN_MPI, FAMILY_HYDRA, FAMILY_HYDRA_PORT, FAMILY_MVAPICH2,
    FAMILY_ALPS,   FAMILY_PMIX,     FAMILY_LSF,   FAMILY_CONDOR,
};

const char *family_variable(const struct plan *plan, int family, enum family_variable which)
{
    if (family != FAMILY_CUSTOM)
        return variables[family][which][0] ? variables[family][which] : NULL;
    if (which == FAMILY_MARKER || which == FAMILY_RANK)
        return plan->rank_env;
    if (which == FAMILY_SIZE)
        return plan->size_env;
    return which == FAMILY_LOCAL_RANK ? plan->local_rank_env : NULL;
}

static const char *value_of(const struct plan *plan, int family, enum family_variable which,
                            char *const envp[])
{
    const char *name = family_variable(plan, family, which);
    return name ? envp_value(envp, name) : NULL;
}

static uint32_t mark_of(const struct plan *plan, int family, char *const envp[])
{
    uint32_t mark = 0;
    for (enum family_variable which = FAMILY_MARKER; which < FAMILY_RANK; which++) {
        if (!family_variable(plan, family, which))
            break;
        const char *value = value_of(plan, family, which, envp);
        /* Batch and interactive steps have ids below 0, or just below 2^32. */
        if (!value || (family == FAMILY_SLURM && text_to_index(value) < 0))
            return 0;
        mark = (mark * 31 + span_hash(span_of(value))) * 2 + 1;
    }
    return mark;
}

void families_mark(const struct plan *plan, char *const envp[], uint32_t marks[FAMILY_COUNT])
{
    struct initials present = {{0}};
    for (char *const *entry = envp; entry && *entry; entry++)
        initials_add(&present, *entry);

    marks[FAMILY_CUSTOM] = mark_of(plan, FAMILY_CUSTOM, envp);
    for (int family = FAMILY_CUSTOM + 1; family < FAMILY_COUNT; family++)
        marks[family] = initials_have(&present, variables[family][FAMILY_MARKER])
                            ? mark_of(plan, family, envp)
                            : 0;
}

int families_innermost(uint32_t families)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(innermost_first) && !(families & FAMILY_BIT(innermost_first[i])))
        i++;
    return innermost_first[i];
}

static int32_t count_of_items(const char *list)
{
    int32_t count = 0;
    struct span item;
    while (list && text_next_word(&list, ",", &item))
        count++;
    return count ? count : -1;
}

/* Static slot3 gives 2. Dynamic slot1_7 gives nothing: its 7 is a serial number. */
static int32_t index_of_slot(const char *slot)
{
    while (slot && *slot && (*slot < '0' || *slot > '9'))
        slot++;
    int32_t number = text_to_index(slot);
    return number > 0 ? number - 1 : -1;
}

/* --rank-env may name a known family's variable, to say which is the innermost. */
static int family_behind(const struct plan *plan, int family, char *const envp[])
{
    for (int known = FAMILY_CUSTOM + 1; family == FAMILY_CUSTOM && known < FAMILY_COUNT; known++)
        if (text_equal(variables[known][FAMILY_RANK], plan->rank_env) && mark_of(plan, known, envp))
            return known;
    return family;
}

struct identity family_identify(const struct plan *plan, int family, char *const envp[])
{
    family = family_behind(plan, family, envp);
    const char *local_rank = value_of(plan, family, FAMILY_LOCAL_RANK, envp);
    const char *local_size = value_of(plan, family, FAMILY_LOCAL_SIZE, envp);
    struct identity identity = {
        .family = family,
        .rank = text_to_index(value_of(plan, family, FAMILY_RANK, envp)),
        .size = text_to_index(value_of(plan, family, FAMILY_SIZE, envp)),
        .local_rank = text_to_index(local_rank),
        .local_size = text_to_index(local_size),
    };
    if (family == FAMILY_SLURM)
        identity.local_size = count_of_items(local_size);
    if (family == FAMILY_LSF && identity.rank >= 0)
        identity.rank--;
    if (family == FAMILY_CONDOR) {
        identity.local_rank = index_of_slot(local_rank);
        if (identity.rank < 0) { /* outside the parallel universe a job is one process */
            identity.rank = 0;
            identity.size = 1;
        }
    }
    if (plan->size_env && envp_value(envp, plan->size_env))
        identity.size = text_to_index(envp_value(envp, plan->size_env));
    if (plan->local_rank_env && envp_value(envp, plan->local_rank_env))
        identity.local_rank = text_to_index(envp_value(envp, plan->local_rank_env));
    return identity;
}
