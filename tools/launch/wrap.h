/* Puts the wrappers that have become due before the program. */
#ifndef ENVPROP_WRAP_H
#define ENVPROP_WRAP_H

#include "launch/apply.h"

/* The first rule's wrapper ends up outermost, and becomes the launch's program. */
void wrap_program(struct launch *launch, const struct outcome *outcome);

#endif
