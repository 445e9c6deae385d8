/* The lines of an env file that begin with "export" or "declare -x", read as a shell would. */
#ifndef ENVPROP_EXPORTS_H
#define ENVPROP_EXPORTS_H

#include "request/request.h"

/* Both take and give templates, in which "%{" may begin a placeholder. */
struct variables {
    const char *(*look_up)(const char *name, void *context); /* NULL if it is not set */
    void (*assign)(const char *name, const char *value, void *context);
    void *context;
};

bool is_export_line(const char *line);
/* Reads one such line with its continuations, and leaves *rest at its end or its comment. It runs
 * no command, and fails where a shell would.
 */
void read_export_line(const char **rest, const struct origin *origin, struct variables variables);

#endif
