/* What starting one program means for the chain: the next state, and whether the helper is needed.
 */
#ifndef ENVPROP_DECISION_H
#define ENVPROP_DECISION_H

#include "launchers/launchers.h"
#include "plan/edit.h"

struct decision {
    const char *name; /* the program's base name */
    struct program program;
    struct state next;
    uint32_t dropped_markers;
    bool starts_rank;
    bool below_rank; /* both the caller and the program belong to one rank */
};

struct decision decide(const struct view *view, const char *name, char *const envp[]);
bool decision_needs_helper(const struct view *view, const struct decision *decision);
/* Whether a --program rule is due for this program, its rank selectors aside. */
bool decision_selects(const struct plan *plan, const struct decision *decision,
                      const struct rule *rule);

/* Makes one rule that is in force hold in edit. */
void decision_enforce(const struct decision *decision, struct edit *edit, const struct rule *rule);
/* Makes all of them hold. */
void decision_enforce_all(const struct decision *decision, struct edit *edit);
/* Writes the next state into edit. */
void decision_conclude(const struct decision *decision, struct edit *edit);

/* Whether a value of ENVPROP_DISABLE, which may be NULL, ends the chain. */
bool disables(const char *value);

#endif
