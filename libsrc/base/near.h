/* Tells a misspelt name of a variable from another name. */
#ifndef ENVPROP_NEAR_H
#define ENVPROP_NEAR_H

#include "base/text.h"

/* Whether someone who meant the one may have typed the other. */
bool name_is_slip_for(struct span typed, struct span meant);

#endif
