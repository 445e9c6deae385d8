/* What must never be printed, traced or published. All that does one of these asks here. */
#ifndef ENVPROP_PLAN_SECRETS_H
#define ENVPROP_PLAN_SECRETS_H

#include "plan/plan.h"

/* text is NAME=VALUE, or any word of a command. */
bool is_secret(const struct plan *plan, const char *text);

#endif
