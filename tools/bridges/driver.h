/* Bridges: for hops that are not a local exec, they rewrite the call so that the chain crosses. */
#ifndef ENVPROP_DRIVER_H
#define ENVPROP_DRIVER_H

#include "bridges/payload.h"

/* Calls the program's bridge, if it has one. */
void bridge_cross(struct launch *launch);

void bridge_ssh(struct launch *launch);
void bridge_srun(struct launch *launch);
void bridge_sbatch(struct launch *launch);
void bridge_condor(struct launch *launch);
void bridge_apptainer(struct launch *launch);
void bridge_qrsh(struct launch *launch);
void bridge_other_batch(struct launch *launch);
void bridge_none_possible(struct launch *launch);

#endif
