/* The hosts that a scheduler has given to the job. */
#ifndef ENVPROP_ALLOCATION_H
#define ENVPROP_ALLOCATION_H

#include <stdbool.h>

/* A list such as "n[01-04,7],gpu1", or the path of a file of hosts. NULL outside an allocation. */
const char *allocation_in(char *const envp[]);
bool allocation_has(const char *allocation, const char *host);

#endif
