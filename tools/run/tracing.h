/* --trace, --observe and --why. */
#ifndef ENVPROP_TRACING_H
#define ENVPROP_TRACING_H

#include "run/request.h"

option_handler note_trace, note_observe, note_why;

/* Adds what those options ask for, once all rules are known. */
void tracing_complete(struct request *request);
/* Returns in a child that is to become COMMAND. This process waits, reports and exits. */
void tracing_stay_for_why(const struct request *request, char *const command[]);

#endif
