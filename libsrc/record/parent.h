/*
 * The trace parent, ENVPROP_LINK, ties a process to its place in a trace. It names a node, and the
 * program and environment that the node was given. A process that has others descends from that
 * node.
 */
#ifndef ENVPROP_PARENT_H
#define ENVPROP_PARENT_H

#include "base/names.h"
#include "record/copies.h"

struct parent_entry {
    char text[sizeof PARENT_VARIABLE "=" + 48];
};

struct parent_entry parent_entry_make(const struct plan *plan, uint64_t node, uint64_t copies,
                                      const char *name, char *const envp[]);
/* The node that envp's trace parent names, 0 for none; *is_own tells whether that is this very
 * program. */
uint64_t parent_node(const struct plan *plan, const char *name, char *const envp[], bool *is_own);

/* The copies of secrets that it tells of, and those that envp's snapshot has itself. */
uint64_t parent_copies(const struct plan *plan, char *const envp[], struct snapshot snapshot);

#endif
