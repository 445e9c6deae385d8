/* Which hosts belong to the job. Values must not go to any other unasked. */
#ifndef ENVPROP_HOSTS_H
#define ENVPROP_HOSTS_H

#include "helper/step/hop.h"

/* typed is the name in the call, and settings are those of ssh -G. */
bool host_belongs_to_job(const struct hop *hop, const char *typed, const struct words *settings);

#endif
