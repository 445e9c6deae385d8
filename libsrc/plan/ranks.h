/*
 * Launcher families: the variables by which each tells a process its rank.
 *
 * No fixed order of them is right, since each nesting leaves stale ones. So the state remembers a
 * mark of each family's variables, and a rank starts where a mark appears or changes.
 */
#ifndef ENVPROP_RANKS_H
#define ENVPROP_RANKS_H

#include "plan/plan.h"

/* Stored in the state: append, never renumber. */
enum family_id {
    FAMILY_CUSTOM,
    FAMILY_TORCH,
    FAMILY_OPEN_MPI,
    FAMILY_HYDRA,
    FAMILY_HYDRA_PORT,
    FAMILY_MVAPICH2,
    FAMILY_JSRUN,
    FAMILY_FLUX,
    FAMILY_PALS,
    FAMILY_ALPS,
    FAMILY_SLURM,
    FAMILY_LSF,
    FAMILY_CONDOR,
    FAMILY_PMIX,
    FAMILY_COUNT,
};

#define FAMILY_BIT(family) (1U << (family))

enum family_variable {
    /* These three make the mark; it exists only if all that are named are set. */
    FAMILY_MARKER,
    FAMILY_SECOND_MARKER,
    FAMILY_THIRD_MARKER,
    FAMILY_RANK,
    FAMILY_SIZE,
    FAMILY_LOCAL_RANK,
    FAMILY_LOCAL_SIZE,
    FAMILY_JOB,
    FAMILY_VARIABLE_COUNT,
};

/* Their marker is taken away on entering their launcher, for outer rank 0 may start inner rank 0.
 * The others have a job or process id in their mark. */
#define FAMILIES_WITH_REPEATING_MARKS                                                              \
    (FAMILY_BIT(FAMILY_CUSTOM) | FAMILY_BIT(FAMILY_TORCH) | FAMILY_BIT(FAMILY_OPEN_MPI) |          \
     FAMILY_BIT(FAMILY_HYDRA) | FAMILY_BIT(FAMILY_HYDRA_PORT) | FAMILY_BIT(FAMILY_MVAPICH2))

/* Each number is -1 where the launcher does not tell. */
struct identity {
    int32_t family, rank, size, local_rank, local_size;
};

/* NULL if the family has no such variable. */
const char *family_variable(const struct plan *plan, int family, enum family_variable which);
/* Each family's mark in envp, 0 for none. */
void families_mark(const struct plan *plan, char *const envp[], uint32_t marks[FAMILY_COUNT]);
/* The innermost of a non-empty set. Some launchers also set the variables of others. */
int families_innermost(uint32_t families);
struct identity family_identify(const struct plan *plan, int family, char *const envp[]);

#endif
