/* A saved launch: a script that hands itself to the helper. docs/formats.rst describes it. */
#ifndef ENVPROP_SAVED_H
#define ENVPROP_SAVED_H

#include "common/words.h"

struct saved {
    const char *plan;         /* ENVPROP_PLAN's value, as it was at the saving */
    const char *trace_folder; /* as asked for, or NULL */
    struct words values;      /* NAME=VALUE */
    struct words command;     /* none for a prefix */
};

const char *saved_text(const struct saved *saved, const char *helper);
bool is_saved_launch(const char *text);
/* Fails unless the file is whole. */
struct saved saved_read(const char *path);

/* The script's shell drops and adds variables. This spells what undoes that, in its child. */
const char *shell_changes(const char *shell_pid);

_Noreturn void run_saved_launch(const char *path, char *const arguments[]);

#endif
