/* The start of one program, which the helper prepares and then becomes. */
#ifndef ENVPROP_LAUNCH_H
#define ENVPROP_LAUNCH_H

#include "common/words.h"
#include "plan/decision.h"

struct launch {
    const char *name; /* the base name that the caller used */
    const char *path; /* NULL until argv[0] has been looked for, in the PATH that the rules leave */
    struct words argv;
    struct words env;
    bool is_command; /* envprop-run's COMMAND */
    bool is_slurm_task;
    bool begins_chain; /* and that envprop-run is not nested */
    bool has_crossed;  /* the first program beyond a bridge */
    struct view view;
    struct decision decision;
};

_Noreturn void launch_start(struct launch *launch);

/* Reads the chain from env, with that state. */
void launch_reload(struct launch *launch, const struct state *state);
/* Like execvp, it gives a file without "#!" to the shell. */
_Noreturn void execute(const char *path, const struct words *argv, const struct words *env);

#endif
