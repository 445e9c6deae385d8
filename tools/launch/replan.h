/* A copy of the plan for a place where not all of it may go. */
#ifndef ENVPROP_REPLAN_H
#define ENVPROP_REPLAN_H

/* Returns an item's new text, or NULL to leave it out. It may change the kind. */
typedef const char *item_filter(char *kind, const char *text);

/* spelled is a valid ENVPROP_PLAN value, and so is the result. */
const char *replan(const char *spelled, item_filter *filter);

#endif
