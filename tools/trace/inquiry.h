/* Follows one variable through a trace, to each rank. */
#ifndef ENVPROP_INQUIRY_H
#define ENVPROP_INQUIRY_H

#include "trace/advice.h"

enum outcome {
    OUTCOME_EXTENDED, /* a list that has all its entries, and more */
    OUTCOME_CHANGED,
    OUTCOME_LOST,
};

/* What alike hops did to the variable. */
struct finding {
    enum outcome outcome;
    const char *path, *cause, *difference;
    bool names_programs;   /* the cause goes on with these, */
    struct words programs; /* which the hop then started */
    struct numbers targets;
    struct members members; /* receivers whose application it concerns */
    struct members inside;  /* and those where it concerns another program */
};

/* The receivers that have one value. */
struct holding {
    uint32_t value;
    struct members members;
};

struct inquiry {
    uint32_t variable;
    size_t receiver_count;
    bool was_set_at_start;
    bool comes_from_above; /* some receiver's launcher had it, or a rule has set it */
    struct members reached, never_set;
    struct unknowns unknowns;
    struct holding *holdings;
    size_t holding_count;
    struct finding *findings;
    size_t finding_count;
    struct numbers bare_targets; /* of an ssh that left no record and did not carry it */
};

/* variable is 0 for one that the trace has never seen. */
struct inquiry inquire(struct trace *trace, uint32_t variable, struct advice *advice);

#endif
