/* Which variables a program asks for. */
#ifndef ENVPROP_READS_H
#define ENVPROP_READS_H

#include "base/text.h"

/* Records that the program's script names this variable, if the job has had it anywhere. */
void note_named_variable(struct span name);

#endif
