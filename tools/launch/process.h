/* --limit and --output. They take hold last, so that they hinder and hide nothing of the helper's.
 */
#ifndef ENVPROP_LAUNCH_PROCESS_H
#define ENVPROP_LAUNCH_PROCESS_H

#include "launch/launch.h"

void process_note_limit(struct launch *launch, const struct rule *rule);
/* path is the rule's, filled in. */
void process_note_output(struct launch *launch, const struct rule *rule, const char *path);
void process_change(const struct launch *launch);

#endif
