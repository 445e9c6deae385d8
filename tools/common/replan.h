/* A copy of the plan for a place where not all of it may go. */
#ifndef ENVPROP_REPLAN_H
#define ENVPROP_REPLAN_H

#include "plan/plan.h"

/* Returns an item's new text, or NULL to leave it out. It may change the kind. rule is the
 * item as decoded, or NULL if it is no rule. */
typedef const char *item_filter(const struct rule *rule, char *kind, const char *text);

/* spelled is plan's ENVPROP_PLAN value. The result is one too, of a single segment. */
const char *replan(const struct plan *plan, const char *spelled, item_filter *filter);

#endif
