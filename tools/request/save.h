/* --save: writes the rules, the kept values and COMMAND to a file that runs them anywhere. */
#ifndef ENVPROP_SAVE_H
#define ENVPROP_SAVE_H

#include "common/words.h"
#include "request/request.h"

void save_launch(const struct request *request, const char *plan, char *const command[]);

struct saved {
    const char *plan;         /* ENVPROP_PLAN's value, as it was at the saving */
    const char *trace_folder; /* as asked for, or NULL */
    struct words values;      /* NAME=VALUE */
    struct words command;     /* none for a prefix */
};

/* Fails unless the file is whole. */
struct saved saved_read(const char *path);

/* The script's shell drops and adds variables. This spells what undoes that, in its child. */
const char *shell_changes(const char *shell_pid);

_Noreturn void run_saved_launch(const char *path, char *const arguments[]);

#endif
