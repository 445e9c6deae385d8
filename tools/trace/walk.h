/* Visits a trace's nodes from the roots down, and keeps track of the environment on the way. */
#ifndef ENVPROP_WALK_H
#define ENVPROP_WALK_H

#include "trace/model.h"

enum {
    MAX_TRACE_DEPTH = 5000
};

/* A hash of 0 stands for a variable that is not set. */
struct change {
    uint32_t variable, before, after;
    bool by_envprop;
};

struct visit {
    struct trace *trace;
    const struct node *node;
    const struct visit *parent; /* NULL for a root */
    const struct change
        *changes; /* on the way from the parent; gone once the children are visited */
    size_t change_count;
    const uint32_t *environment; /* the hash of each variable, after those changes */
    void *context;
};

/* *inherited is the parent's, and may be changed for the children. */
typedef void visitor(const struct visit *visit, void *inherited);

/* A fork that only goes on to exec is passed over. first is what the roots inherit. */
void trace_walk(struct trace *trace, visitor *visit, void *context, const void *first, size_t size);

#endif
