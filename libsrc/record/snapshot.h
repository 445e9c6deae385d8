/* An environment as a trace sees it: indexed by name, and without what is envprop's own. */
#ifndef ENVPROP_SNAPSHOT_H
#define ENVPROP_SNAPSHOT_H

#include "base/arena.h"

/* All zero, it is empty. */
struct snapshot {
    const char **slots;
    size_t mask;
};

/* *it may be NULL. */
#define FOR_EACH_ENTRY(it, snapshot)                                                               \
    for (const char **(it) = (snapshot).slots; (it) && (it) <= (snapshot).slots + (snapshot).mask; \
         (it)++)

struct snapshot snapshot_take(struct arena *arena, char *const envp[]);
/* The entry of that name, or NULL. */
const char *snapshot_find(struct snapshot snapshot, struct span name);

#endif
