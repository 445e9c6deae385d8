/* The NAME=VALUE lines of an env file, in which nothing is expanded. */
#ifndef ENVPROP_DOTENV_H
#define ENVPROP_DOTENV_H

#include "request/request.h"

/* Returns NAME=VALUE, and leaves *rest at the line's end or its comment. It refuses a line that
 * was plainly written for a shell. */
const char *read_dotenv_line(const char **rest, const struct origin *origin);

/* The same for a line that env has printed, which has no quotes or comments. */
const char *read_printed_line(const char **rest, const struct origin *origin);

#endif
