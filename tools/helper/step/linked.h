/* Answers --linked before the program starts, where it cannot be executed a second time. */
#ifndef ENVPROP_STEP_LINKED_H
#define ENVPROP_STEP_LINKED_H

#include "helper/step/hop.h"

/* Notes in the state which of those selectors the program meets, as its loader tells. */
void linked_find(struct hop *hop);

/* What a loader lists for a program, with its complaints. It runs no code of the program's or the
 * libraries'. preload may be NULL. Its text is NULL if the program has no loader. */
struct listing {
    const char *text, *loader;
    bool has_failed;
};
struct listing loader_list(const struct hop *hop, const char *program, const char *preload);

#endif
