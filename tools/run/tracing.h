/* --trace, --observe and --why. */
#ifndef ENVPROP_TRACING_H
#define ENVPROP_TRACING_H

#include "plan/view.h"
#include "run/request.h"

option_handler note_trace, note_observe, note_why;

/* Adds what those options ask for, once all rules are known. */
void tracing_complete(struct request *request);
/* This call's trace has its own root. The outer call's, if any, is told where it goes on. */
void tracing_leave_outer(const struct request *request, const struct view *outer);

#endif
