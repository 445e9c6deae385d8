/* How the running program was started, so that it can be started again. */
#ifndef ENVPROP_SELF_H
#define ENVPROP_SELF_H

#include "preload/process.h"

/* Fills in file and argv. Returns false if /proc does not tell, or the arena is full. */
bool self_describe(struct arena *arena, struct start *start);

#endif
