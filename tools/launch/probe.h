/* --set-from: a value from the output of a command. */
#ifndef ENVPROP_LAUNCH_PROBE_H
#define ENVPROP_LAUNCH_PROBE_H

#include "launch/launch.h"

/* Runs words with the variables that edit has so far. Returns the rule's NAME=VALUE, or stops. */
const char *probe_entry(struct launch *launch, const struct edit *edit, struct rule *rule,
                        const struct words *words);

#endif
