/* Who is missing from a trace: ranks that a launch should have had, and hosts that left no record.
 */
#ifndef ENVPROP_CENSUS_H
#define ENVPROP_CENSUS_H

#include "trace/model.h"

struct census {
    size_t ranks_seen, ranks_missing, launch_count;
    struct words short_launches; /* sentences */
    struct words silent_hops;    /* sentences */
};

struct census census_take(struct trace *trace);

#endif
