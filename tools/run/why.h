/* --why: the one case where envprop-run stays, to wait for COMMAND and report. */
#ifndef ENVPROP_RUN_WHY_H
#define ENVPROP_RUN_WHY_H

#include "request/request.h"

/* Returns in a child that is to become COMMAND. This process waits, reports and exits. */
void stay_for_why(const struct request *request, char *const command[]);

#endif
