/* How the receivers differ from each other and from the user's shell, and which hops did it. */
#ifndef ENVPROP_COMPARE_H
#define ENVPROP_COMPARE_H

#include "trace/advice.h"
#include "trace/subjects.h"

/* Hops that a report completes with the members' hosts. */
#define HOP_OF_LOGIN "the login"
#define HOP_OF_FILES "the files"

enum difference_kind {
    DIFFERS_FROM_OTHERS,
    DIFFERS_IN_EACH,
    DIFFERS_FROM_LAUNCHER, /* from what the job had set before it */
    DIFFERS_FROM_SHELL,
};

struct difference {
    enum difference_kind kind;
    uint32_t launch; /* for the first two kinds */
    uint32_t variable, got, wanted;
    bool is_inside,
        is_in_doubt; /* it concerns another program than the application; it may be no difference */
    size_t holders;  /* of wanted; or how many values there are */
    struct words hops;
    struct members members;
    uint32_t first_member; /* its rank */
    uint64_t membership;   /* equal for the same members */
};

struct comparison {
    enum receiver_kind receiver_kind;
    struct subjects subjects;
    size_t receiver_count;
    struct difference *differences;
    size_t count;
    bool receivers_differ;
    bool has_shell; /* the records lead back to it */
};

struct comparison compare(struct trace *trace, struct focus focus, struct advice *advice);

#endif
