/* Applies the plan's rules, in order, to the program that is about to start. */
#ifndef ENVPROP_APPLY_H
#define ENVPROP_APPLY_H

#include "helper/step/hop.h"

/* A rule with words that has become due, filled in. */
struct wrap {
    const struct rule *rule;
    struct words words;
};

struct outcome {
    struct wrap *wraps;
    size_t wrap_count;
    struct wrap *others; /* of those with words */
    size_t other_count;
    bool has_selected_program;
    struct words applied; /* the rules for less than the whole job, as options with their values */
};

struct outcome rules_apply(struct hop *hop);

/* For COMMAND, before the rules are applied: blanks such values in the plan, and forgets those that
 * an outer envprop-run has logged or set aside. */
void forget_futile_values(struct hop *hop);

#endif
