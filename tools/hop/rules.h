/* Applies the plan's rules, in order, to the program that is about to start. */
#ifndef ENVPROP_RULES_H
#define ENVPROP_RULES_H

#include "hop/launch.h"

/* Afterwards the launch's env and chain are the program's. */
void rules_apply(struct launch *launch);

#endif
