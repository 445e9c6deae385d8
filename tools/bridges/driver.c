#include "bridges/driver.h"

void bridge_cross(struct launch *launch)
{
    static void (*const bridges[])(struct launch *) = {
        [BRIDGE_SSH] = bridge_ssh,
        [BRIDGE_SRUN] = bridge_srun,
        [BRIDGE_SBATCH] = bridge_sbatch,
        [BRIDGE_CONDOR] = bridge_condor,
        [BRIDGE_APPTAINER] = bridge_apptainer,
        [BRIDGE_QRSH] = bridge_qrsh,
        [BRIDGE_OTHER_BATCH] = bridge_other_batch,
        [BRIDGE_NONE_POSSIBLE] = bridge_none_possible,
    };
    if (launch->decision.program.bridge && launch->argv.count)
        bridges[launch->decision.program.bridge](launch);
}
