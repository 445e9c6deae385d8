/* What the helper tells the user about the program that it starts. */
#ifndef ENVPROP_REPORT_H
#define ENVPROP_REPORT_H

#include "launch/apply.h"

/* For --verbose: one line at a rank's start, or where a --program rule applies. */
void report_applied(const struct launch *launch, const struct outcome *outcome);
/* For --verbose, at COMMAND. */
void report_waiting_rules(const struct launch *launch);
void report_empty_rank_sets(const struct launch *launch);
/* Call before the rules above are undone. */
void report_wrapped_launcher(const struct launch *launch);
/* Says so where a launcher's ranks will not be known as such. */
void report_unseen_ranks(const struct launch *launch);
/* Says so if the program cannot load what it should. */
void report_obstacle(const struct launch *launch);

#endif
