/* Which variables a program asks for. */
#ifndef ENVPROP_READS_H
#define ENVPROP_READS_H

#include "base/text.h"

/* Whether the job has had a variable of that name, and this process has not asked this before. */
bool is_known_and_newly_named(struct span name);

#endif
