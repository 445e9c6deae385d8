/* An image has its own C library, whose loader may end a program over a preload of this host's. */
#ifndef ENVPROP_LOADABLE_H
#define ENVPROP_LOADABLE_H

#include "helper/step/hop.h"

/* Takes each preload that the loader here refuses out of the environment and the plan, and says so.
 */
void drop_unloadable_preloads(struct hop *hop);

#endif
