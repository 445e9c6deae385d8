/* Asks condor_submit what a call would do, and its queue what it holds. */
#ifndef ENVPROP_DRY_RUN_H
#define ENVPROP_DRY_RUN_H

#include "helper/bridges/condor/ads.h"
#include "helper/step/hop.h"

/* Reads the call, and keeps its input for the real one. Returns why it cannot be tried, "" if it
 * queues nothing, or else NULL. */
const char *probe_begin(const struct hop *hop);
/* With more after the call's own arguments. */
struct ads probe(const struct words *env, const struct words *more);
/* A text that differs for each queue. */
const char *probe_queue_name(void);
/* The variables of the user's queued jobs, or NULL. */
const char *probe_queue(void);

#endif
