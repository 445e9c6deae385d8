/* Which hosts belong to the job. Values must not go to any other unasked. */
#ifndef ENVPROP_HOSTS_H
#define ENVPROP_HOSTS_H

#include <stdbool.h>

#include "helper/step/hop.h"

/* allocation is a list such as "n[01-04,7],gpu1", or the path of a file of hosts. */
bool allocation_has(const char *allocation, const char *host);

/* typed is the name in the call, and settings are those of ssh -G. */
bool host_belongs_to_job(const struct hop *hop, const char *typed, const struct words *settings);

#endif
