/* Values that no process can still receive do not travel. */
#ifndef ENVPROP_FUTILE_H
#define ENVPROP_FUTILE_H

#include "helper/step/hop.h"

/* For COMMAND, before the rules are applied: blanks such values in the plan, and forgets those that
 * an outer envprop-run has logged or set aside. */
void forget_futile_values(struct hop *hop);

#endif
