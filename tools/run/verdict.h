/* --why, --diff and --check: the cases where envprop-run stays, to wait for COMMAND and report. */
#ifndef ENVPROP_VERDICT_H
#define ENVPROP_VERDICT_H

#include "request/request.h"

/* Returns in a child that is to become COMMAND. This process waits, reports and exits. typed is the
 * original argv, whose first words are blanked. */
void stay_for_report(const struct request *request, char *const command[], char *const typed[],
                     size_t option_count);

/* Removes the records of each such envprop-run on this host that was killed. */
void sweep_abandoned_runs(void);

#endif
