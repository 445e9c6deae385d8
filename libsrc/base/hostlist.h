/* Lists of hosts, as schedulers and users write them: "gpu*,n[1-4,7]". */
#ifndef ENVPROP_HOSTLIST_H
#define ENVPROP_HOSTLIST_H

#include "base/text.h"

/* Takes the first pattern off *list. Returns false when there is none. */
bool host_list_next(const char **list, struct span *pattern);
/* A short host name matches a pattern for its full one. */
bool host_matches(struct span pattern, struct span host);
bool host_list_has(const char *list, struct span host);

#endif
