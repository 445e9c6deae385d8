/*
 * Under --all, what the job has unset must stay so where login files would set it again. So one
 * variable lists names that the job has had. Those that are missing at a hop are removed beyond it.
 */
#ifndef ENVPROP_UNSET_H
#define ENVPROP_UNSET_H

#include "base/arena.h"

/* No name can have it. */
#define SEEN_SEPARATOR "="

/* seen is that variable's entry, or NULL. Returns it with these names, as far as there is room. */
const char *seen_with(struct arena *arena, const char *seen, const struct span names[],
                      size_t count);

#endif
