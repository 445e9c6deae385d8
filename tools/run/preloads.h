/* LD_PRELOAD is a list, and the plan has one rule for each entry that must not be lost. */
#ifndef ENVPROP_PRELOADS_H
#define ENVPROP_PRELOADS_H

#include "run/request.h"

/* --preload. */
option_handler add_preload;
/* A set, default, prepend or append whose variable is LD_PRELOAD. */
option_handler add_preload_assignment;
/* The entries that LD_PRELOAD has now. Makes the relative ones absolute in the environment. */
void add_inherited_preloads(struct request *request);
void add_own_library(struct request *request, const char *library);

#endif
