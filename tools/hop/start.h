/* The steps of one start, in their order. */
#ifndef ENVPROP_START_H
#define ENVPROP_START_H

#include "launch/launch.h"

_Noreturn void launch_start(struct launch *launch);

#endif
