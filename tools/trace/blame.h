/* Names the hop that lost or changed a variable, the cause, and the option that helps. */
#ifndef ENVPROP_BLAME_H
#define ENVPROP_BLAME_H

#include "trace/walk.h"

enum remedy {
    REMEDY_NONE,
    REMEDY_KEEP,
    REMEDY_SET,
    REMEDY_SET_IN_PROGRAM, /* below a rank's start, a plain --set no longer wins */
};

struct blame {
    const char *path; /* "job.sh > mpirun > ssh", without hosts, so that alike hops fold */
    const char *cause;
    enum remedy remedy;
    bool names_programs; /* the cause goes on with what the hop started */
};

/* change happened on the way to visit. */
struct blame blame_for(const struct visit *visit, const struct change *change);

#endif
