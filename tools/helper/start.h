/* The steps of one start, in their order. */
#ifndef ENVPROP_START_H
#define ENVPROP_START_H

#include "helper/step/hop.h"

_Noreturn void hop_start(struct hop *hop);

#endif
