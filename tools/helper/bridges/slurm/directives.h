/* The #SBATCH and #PBS lines at the top of a batch script. */
#ifndef ENVPROP_DIRECTIVES_H
#define ENVPROP_DIRECTIVES_H

#include "helper/bridges/slurm/sections.h"

/* The options of the job's first component, with "#PBS -v" as an --export. */
struct slurm_section directives_read(const char *script, bool ignores_pbs);

#endif
