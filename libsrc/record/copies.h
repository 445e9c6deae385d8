/*
 * A job's script may copy a secret into a harmless name, and a later hop may pass on only the copy.
 * So the names of copies travel with the trace parent, as a Bloom filter. A false hit hides a
 * value.
 */
#ifndef ENVPROP_COPIES_H
#define ENVPROP_COPIES_H

#include "plan/plan.h"
#include "record/snapshot.h"

/* The variables of among whose values hold one of those secrets. What is alike in known is not
 * searched. */
uint64_t copies_find(const struct plan *plan, struct snapshot secrets, struct snapshot among,
                     struct snapshot known);
/* The names to which a command line may give one of them, as env and mpirun -x do. */
uint64_t copies_in_words(const struct plan *plan, struct snapshot secrets, char *const argv[]);
bool copies_have(uint64_t copies, struct span name);

#endif
