/*
 * Where rank 0 runs, and a port for it. Most launchers do not tell, so rank 0 leaves a symbolic
 * link in a folder that the hosts share, and each rank that needs it waits for that one link.
 */
#ifndef ENVPROP_ROOT_H
#define ENVPROP_ROOT_H

#include "helper/step/hop.h"

struct root {
    const char *host, *port; /* NULL if they cannot be had */
    const char *cause;       /* then why */
    bool has_waited;
};

/* Call at a rank's start: notes its launch, and in rank 0 tells the others. */
void root_note_rank(struct hop *hop);
struct root root_find(struct hop *hop);

/* What the launcher gives to all ranks of one launch alike, as the rank with that process id has
 * it. */
struct words ids_of_launch(int32_t family, const struct words *env, int32_t pid);

#endif
