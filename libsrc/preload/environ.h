/*
 * The process's own environment. Another thread's setenv may free that array at any time, so the
 * hooks on such calls wait for the moment that a departure takes to copy it.
 */
#ifndef ENVPROP_ENVIRON_H
#define ENVPROP_ENVIRON_H

#include "base/arena.h"

#include <sys/types.h>

struct environment {
    char *const *address; /* what environ held, only to be compared */
    char *const *entries; /* NULL if it cannot be read now, or the arena is full */
};

struct environment environ_read(struct arena *arena);

/* The child never finds it in the middle of a change. */
pid_t fork_with_whole_environ(void);

#endif
