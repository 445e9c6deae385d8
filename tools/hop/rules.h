/* Applies the plan's rules, in order, to the program that is about to start. */
#ifndef ENVPROP_RULES_H
#define ENVPROP_RULES_H

#include "hop/launch.h"

/* A --wrap that has become due, filled in. */
struct wrap {
    const struct rule *rule;
    struct words words;
};

struct applied {
    struct wrap *wraps;
    size_t wrap_count;
    bool has_selected_program;
    struct words fired; /* the late rules, as options with their values */
};

/* After each of these, the launch's env and chain are up to date. */
struct applied rules_apply(struct launch *launch);
/* Takes back the rules that do not hold beyond a bridge, where the role is turn.next's. */
void rules_retract_for_crossing(struct launch *launch);

#endif
