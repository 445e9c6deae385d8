/* What the helper tells the user about the program that it starts. */
#ifndef ENVPROP_REPORT_H
#define ENVPROP_REPORT_H

#include "hop/rules.h"

/* For --verbose: one line at a rank's start, or where a --program rule applies. */
void report_applied(const struct launch *launch, const struct applied *applied);
/* Says so if the program cannot load what it should. */
void report_obstacle(const struct launch *launch);

#endif
