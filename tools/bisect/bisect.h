/* --bisect: finds the fewest changes that make a failing job pass, and proves them. */
#ifndef ENVPROP_BISECT_H
#define ENVPROP_BISECT_H

#include "bisect/trial.h"
#include "trace/advice.h"

/* Returns whether it has found a cause. reference may be NULL. */
bool bisect(struct trials *trials, int most_runs, struct call_text call,
            struct reference *reference);

#endif
