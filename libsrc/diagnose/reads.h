/* Which variables a program asks for. */
#ifndef ENVPROP_READS_H
#define ENVPROP_READS_H

#include "base/text.h"

/* Whether the user's shell, a launcher or this process has had a variable of that name. */
bool job_has_had(struct span name);
/* True only the first time that this process asks about a name. */
bool is_named_first_time(struct span name);

#endif
