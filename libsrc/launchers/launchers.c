#include "launchers/launchers.h"

#include "base/glob.h"
#include "base/names.h"

enum {
    OPEN_MPI = FAMILY_BIT(FAMILY_OPEN_MPI) | FAMILY_BIT(FAMILY_PMIX),
    HYDRA = FAMILY_BIT(FAMILY_HYDRA) | FAMILY_BIT(FAMILY_HYDRA_PORT),
    ANY_MPI = OPEN_MPI | HYDRA | FAMILY_BIT(FAMILY_MVAPICH2) | FAMILY_BIT(FAMILY_PALS),
};

/* The first match counts. */
static const struct {
    char glob[20];
    struct program program;
} known[] = {
    {"mpi*.openmpi", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"orterun", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"orted", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"oshrun", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"prterun", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"prte", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"prted", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"prun", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"mpi*.hydra", {PROGRAM_LAUNCHER, BRIDGE_NONE, HYDRA}},
    {"mpi*.mpich", {PROGRAM_LAUNCHER, BRIDGE_NONE, HYDRA}},
    {"hydra_*_proxy", {PROGRAM_LAUNCHER, BRIDGE_NONE, HYDRA}},
    {"mpirun_rsh", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_MVAPICH2)}},
    {"mpispawn", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_MVAPICH2)}},
    {"mpirun", {PROGRAM_LAUNCHER, BRIDGE_NONE, ANY_MPI}},
    {"mpiexec", {PROGRAM_LAUNCHER, BRIDGE_NONE, ANY_MPI}},
    {"mpirun[.-]mpich*", {PROGRAM_LAUNCHER, BRIDGE_NONE, HYDRA}},
    {"mpirun-openmpi*", {PROGRAM_LAUNCHER, BRIDGE_NONE, OPEN_MPI}},
    {"srun", {PROGRAM_LAUNCHER, BRIDGE_SRUN, FAMILY_BIT(FAMILY_SLURM)}},
    {"torchrun", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_TORCH)}},
    {"jsrun", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_JSRUN)}},
    {"flux", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_FLUX)}},
    {"flux-shell", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_FLUX)}},
    {"aprun", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_ALPS) | FAMILY_BIT(FAMILY_PALS)}},
    {"blaunch", {PROGRAM_LAUNCHER, BRIDGE_NONE, FAMILY_BIT(FAMILY_LSF)}},
    {"ssh", {PROGRAM_TRANSPORT, BRIDGE_SSH, 0}},
    {"rsh", {PROGRAM_TRANSPORT, BRIDGE_SSH, 0}},
    {"sbatch", {PROGRAM_TRANSPORT, BRIDGE_SBATCH, 0}},
    {"salloc", {PROGRAM_TRANSPORT, BRIDGE_NONE, 0}},
    {"condor_submit", {PROGRAM_TRANSPORT, BRIDGE_CONDOR, 0}},
    {"apptainer", {PROGRAM_TRANSPORT, BRIDGE_APPTAINER, 0}},
    {"singularity", {PROGRAM_TRANSPORT, BRIDGE_APPTAINER, 0}},
    {"qrsh", {PROGRAM_TRANSPORT, BRIDGE_QRSH, 0}},
    {"qsub", {PROGRAM_TRANSPORT, BRIDGE_OTHER_BATCH, 0}},
    {"bsub", {PROGRAM_TRANSPORT, BRIDGE_OTHER_BATCH, 0}},
    {"pbs_tmrsh", {PROGRAM_TRANSPORT, BRIDGE_NONE_POSSIBLE, 0}},
    {"pbsdsh", {PROGRAM_TRANSPORT, BRIDGE_NONE_POSSIBLE, 0}},
    {"pdsh", {PROGRAM_SSH_FAN_OUT, BRIDGE_NONE, 0}},
    {"pdsh.bin", {PROGRAM_SSH_FAN_OUT, BRIDGE_NONE, 0}},
    {"clush", {PROGRAM_SSH_FAN_OUT, BRIDGE_NONE, 0}},
    {"envprop-run", {PROGRAM_RUNNER, BRIDGE_NONE, 0}},
    {HELPER_FILE, {PROGRAM_HELPER, BRIDGE_NONE, 0}},
};

struct program program_named(const struct plan *plan, const char *name)
{
    struct span wanted = span_of(name);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].glob[0] == name[0] && glob_match(span_of(known[i].glob), wanted))
            return known[i].program;
    if (plan_lists(plan, ITEM_LAUNCHER, name))
        return (struct program){PROGRAM_LAUNCHER, BRIDGE_NONE, ANY_MPI | FAMILY_BIT(FAMILY_CUSTOM)};
    return (struct program){PROGRAM_OTHER, BRIDGE_NONE, 0};
}

bool program_is_transport(struct program program)
{
    return program.kind == PROGRAM_TRANSPORT || program.kind == PROGRAM_SSH_FAN_OUT;
}
