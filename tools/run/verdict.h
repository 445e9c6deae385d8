/* --why, --diff and --check: the cases where envprop-run stays, to wait for COMMAND and report. */
#ifndef ENVPROP_VERDICT_H
#define ENVPROP_VERDICT_H

#include "request/request.h"

/* Returns in a child that is to become COMMAND. This process waits, reports and exits. */
void stay_for_report(const struct request *request, char *const command[]);

/* For the first words of the original argv. Any user can read those, and they would stay for the
 * whole job. */
void blank_values(char *const options[], size_t count);

/* A folder of records, and the one above it if that is then empty. */
void remove_run(const char *folder);

/* Removes the records of each such envprop-run on this host that was killed. */
void sweep_abandoned_runs(void);

#endif
