/* Applies the plan's rules, in order, to the program that is about to start. */
#ifndef ENVPROP_APPLY_H
#define ENVPROP_APPLY_H

#include "launch/launch.h"

/* A --wrap that has become due, filled in. */
struct wrap {
    const struct rule *rule;
    struct words words;
};

struct outcome {
    struct wrap *wraps;
    size_t wrap_count;
    bool has_selected_program;
    struct words applied; /* the late rules, as options with their values */
};

/* After each of these, the launch's env and chain are up to date. */
struct outcome rules_apply(struct launch *launch);
/* Takes back the rules that do not hold beyond a bridge, where the role is turn.next's. */
void rules_undo_for_crossing(struct launch *launch);

#endif
