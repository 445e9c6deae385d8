/* A rule of the plan as the option that makes it. */
#ifndef ENVPROP_DESCRIBE_H
#define ENVPROP_DESCRIBE_H

#include "core/plan.h"

/* Values may be secret, so messages leave them out. */
const char *describe_rule(const struct rule *rule, bool with_value);

#endif
