/* The two kinds of process that slurmstepd starts with a task's environment. */
#ifndef ENVPROP_SLURM_H
#define ENVPROP_SLURM_H

#include <stdbool.h>

/* A task's prolog or epilog, or what that starts. These are not the job. */
bool is_slurm_script(char *const envp[]);
/* If the bridge has asked for that, such a script becomes the helper. */
void hand_over_slurm_script(const char *name, char *const argv[], char *const envp[]);
/* If this is the task shim, it becomes the helper. */
void hand_over_slurm_task(int argc, char **argv, char *const envp[]);

#endif
