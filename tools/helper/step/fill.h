/* The values that are made for the program about to start: placeholders and --set-from. */
#ifndef ENVPROP_FILL_H
#define ENVPROP_FILL_H

#include "helper/step/hop.h"

/* template, which belongs to rule, filled in; edit has the variables as the earlier rules left
 * them. NULL if a variable is missing that may yet appear in a rank, or if the rule is optional.
 * Else a fault stops the launch. A rule that reads a secret becomes one.
 */
const char *values_fill(struct hop *hop, const struct edit *edit, struct rule *rule,
                        const char *template);

/* One line for all optional rules that have had no value. */
void values_tell_of_missing(struct hop *hop);

/* Runs words with the variables that edit has so far. Returns the rule's NAME=VALUE, or stops. */
const char *probe_entry(struct hop *hop, const struct edit *edit, struct rule *rule,
                        const struct words *words);

#endif
