/* --why, --diff and --check: the cases where envprop-run stays, to wait for COMMAND and report. */
#ifndef ENVPROP_VERDICT_H
#define ENVPROP_VERDICT_H

#include "request/request.h"

/* Returns in a child that is to become COMMAND. This process waits, reports and exits. */
void stay_for_report(const struct request *request, char *const command[]);

#endif
