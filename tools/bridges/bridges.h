/* The bridge of each row in the launcher table that names one. */
#ifndef ENVPROP_BRIDGES_H
#define ENVPROP_BRIDGES_H

#include "bridges/driver.h"

extern const struct bridge ssh_bridge, srun_bridge, sbatch_bridge, condor_bridge, apptainer_bridge,
    qrsh_bridge, other_batch_bridge, impossible_bridge;

static const struct bridge *const bridges[] = {[BRIDGE_SSH] = &ssh_bridge,
                                               [BRIDGE_SRUN] = &srun_bridge,
                                               [BRIDGE_SBATCH] = &sbatch_bridge,
                                               [BRIDGE_CONDOR] = &condor_bridge,
                                               [BRIDGE_APPTAINER] = &apptainer_bridge,
                                               [BRIDGE_QRSH] = &qrsh_bridge,
                                               [BRIDGE_OTHER_BATCH] = &other_batch_bridge,
                                               [BRIDGE_NONE_POSSIBLE] = &impossible_bridge};

#endif
