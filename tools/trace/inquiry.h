/* Follows one variable through a trace, to each rank. */
#ifndef ENVPROP_INQUIRY_H
#define ENVPROP_INQUIRY_H

#include "trace/blame.h"
#include "trace/members.h"

/* The first two are also the places of their findings. */
enum outcome {
    OUTCOME_NEVER_SET,
    OUTCOME_REACHED,
    OUTCOME_EXTENDED, /* a list that has all its entries, and more */
    OUTCOME_CHANGED,
    OUTCOME_LOST,
};

/* Where there is no rank, the programs beyond a bridge stand in; or else the command. */
enum receiver {
    RECEIVER_RANK,
    RECEIVER_REMOTE,
    RECEIVER_COMMAND,
};

/* What alike hops did to the variable. */
struct finding {
    enum outcome outcome;
    struct blame blame;
    const char *difference;
    uint32_t earlier;      /* the finding before it on the same way; 0 for none */
    struct words programs; /* that the hop then started */
    struct numbers targets;
    struct members members; /* receivers whose last program it concerns */
    struct members inside;  /* and those where it concerns another program */
};

struct inquiry {
    const char *name;
    enum receiver receiver;
    size_t receiver_count;
    bool was_set_at_start;
    struct finding *findings;
    size_t finding_count;
    struct numbers bare_targets; /* of an ssh that left no record and did not carry it */
};

struct inquiry inquire(struct trace *trace, const char *name);

#endif
