/* Puts the wrappers that have become due before the program. */
#ifndef ENVPROP_WRAP_H
#define ENVPROP_WRAP_H

#include "helper/step/apply.h"

/* The first rule's wrapper ends up outermost, and becomes the launch's program. */
void wrap_program(struct hop *hop, const struct outcome *outcome);

#endif
