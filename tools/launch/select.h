/* Which late rules are due for the program that is about to start. */
#ifndef ENVPROP_SELECT_H
#define ENVPROP_SELECT_H

#include "launch/launch.h"

bool rule_is_due(const struct launch *launch, const struct rule *rule);
/* Whether no lower rank is selected: the rank that speaks for all. */
bool is_first_selected_rank(const struct launch *launch, const struct rule *rule);
void warn_of_empty_rank_sets(const struct launch *launch);

#endif
