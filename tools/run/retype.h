/* The user's own call, spelled again for the advice. */
#ifndef ENVPROP_RETYPE_H
#define ENVPROP_RETYPE_H

#include "request/request.h"

/* A shell variable stands in place of each secret. Those that the user has yet to set are added to
 * unset. */
const char *retype(const struct request *request, char *const words[], struct words *unset);

#endif
