/* What a trace adds to a request. */
#ifndef ENVPROP_TRACING_H
#define ENVPROP_TRACING_H

#include "plan/view.h"
#include "request/request.h"

/* Adds what --trace, --observe and --why ask for, once all rules are known. */
void tracing_complete(struct request *request);
/* This call's trace has its own root. The outer call's, if any, is told where it goes on. */
void tracing_leave_outer(const struct request *request, const struct view *outer);

#endif
