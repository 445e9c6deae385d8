/* Reads the latest run that some folders hold. */
#ifndef ENVPROP_LOAD_H
#define ENVPROP_LOAD_H

#include "trace/model.h"

/* Each folder was given to --trace, or is one run inside such a folder. Returns false if they hold
 * no record. */
bool trace_load(struct trace *trace, const struct words *folders);

/* Gives each node its children, in the order of their starts. */
void trace_connect(struct trace *trace);

#endif
