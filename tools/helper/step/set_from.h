/* --set-from: a value from the output of a command. */
#ifndef ENVPROP_SET_FROM_H
#define ENVPROP_SET_FROM_H

#include "helper/step/hop.h"

/* Runs words with the variables that edit has so far. Returns the rule's NAME=VALUE, or stops. */
const char *probe_entry(struct hop *hop, const struct edit *edit, struct rule *rule,
                        const struct words *words);

#endif
