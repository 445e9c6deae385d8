/* Which hosts belong to the job. Values must not go to any other unasked. */
#ifndef ENVPROP_HOSTS_H
#define ENVPROP_HOSTS_H

#include "launch/launch.h"

/* typed is the name in the call, resolved the one that ssh's configuration makes of it. */
bool host_belongs_to_job(const struct launch *launch, const char *typed, const char *resolved);

#endif
