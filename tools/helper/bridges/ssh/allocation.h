/* The hosts that a scheduler has given to the job. */
#ifndef ENVPROP_ALLOCATION_H
#define ENVPROP_ALLOCATION_H

#include <stdbool.h>

/* allocation is a list such as "n[01-04,7],gpu1", or the path of a file of hosts. */
bool allocation_has(const char *allocation, const char *host);

#endif
