#ifndef ENVPROP_LIMIT_H
#define ENVPROP_LIMIT_H

#include <stdint.h>

/* Writing past it raises SIGXFSZ, in a file in memory too. UINT64_MAX for none. */
uint64_t file_size_limit(void);

#endif
