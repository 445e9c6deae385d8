/* The lines of an env file that are a shell's, read as a shell would. */
#ifndef ENVPROP_EXPORTS_H
#define ENVPROP_EXPORTS_H

#include "request/request.h"

/* Both take and give templates, in which "%{" may begin a placeholder. */
struct variables {
    const char *(*look_up)(const char *name, void *context); /* NULL if it is not set */
    void (*assign)(const char *name, const char *value, void *context);
    void *context;
};

#define NEEDS_SHELL                                                                                \
    "needs a shell, and envprop runs no command of a file; source it, and use --all, with a "      \
    "--limit for each ulimit or umask in it"

bool is_export_line(const char *line);

/* As "export A B" and "set -a" do, which no dotenv file has. */
bool line_shows_shell(const char *line);
/* Reads a line of exports or assignments with its continuations, and leaves *rest at its end or its
 * comment. It runs no command, and fails where a shell would.
 */
void read_shell_line(const char **rest, const struct origin *origin, struct variables variables);

#endif
