/* Chooses which changes to try next, until it has the fewest that make the job pass. */
#ifndef ENVPROP_SEARCH_FOR_CURE_H
#define ENVPROP_SEARCH_FOR_CURE_H

#include "bisect/change.h"

struct search {
    /* The likeliest comes first. A failed trial may add to them. */
    const struct change_list *candidates;
    /* Runs a trial, or tells how it went before. With may_learn, a new failure adds candidates. */
    bool (*passes)(void *context, struct change_list changes, bool may_learn);
    void *context;
};

/* Returns false if no set of the candidates passes. */
bool search_for_cure(const struct search *search, struct change_list *cure);

#endif
