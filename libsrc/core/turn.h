/* What starting one program means for the chain: the next state, and whether the helper is needed.
 */
#ifndef ENVPROP_TURN_H
#define ENVPROP_TURN_H

#include "core/edit.h"
#include "core/programs.h"

struct turn {
    const char *name; /* the program's base name */
    struct program program;
    struct state next;
    uint32_t dropped_markers;
    bool starts_rank;
    bool below_rank; /* both the caller and the program belong to one rank */
};

struct turn turn_decide(const struct chain *chain, const char *name, char *const envp[]);
bool turn_needs_helper(const struct chain *chain, const struct turn *turn);
/* Whether a --program rule is due for this program, its rank selectors aside. */
bool turn_selects(const struct plan *plan, const struct turn *turn, const struct rule *rule);

/* Makes one rule that is in force hold in edit. */
void turn_enforce(const struct turn *turn, struct edit *edit, const struct rule *rule);
/* Makes all of them hold. */
void turn_enforce_all(const struct turn *turn, struct edit *edit);
/* Writes the next state into edit. */
void turn_conclude(const struct turn *turn, struct edit *edit);

/* Whether a value of ENVPROP_DISABLE, which may be NULL, ends the chain. */
bool disables(const char *value);

#endif
