/* The options that name libraries to preload. */
#ifndef ENVPROP_PRELOADS_H
#define ENVPROP_PRELOADS_H

#include "request/request.h"

/* --preload. */
option_handler add_preload;
/* A set, default, prepend or append whose variable is LD_PRELOAD. */
option_handler add_preload_assignment;

#endif
