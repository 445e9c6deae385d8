/* The name of a launch: equal in all of its ranks, though these never talk to each other. */
#ifndef ENVPROP_NAMING_H
#define ENVPROP_NAMING_H

#include "helper/step/hop.h"

/* Call at a rank's start. NULL if envprop has not seen the launcher start, and that gives no id. */
const char *name_of_launch(const struct hop *hop);

#endif
