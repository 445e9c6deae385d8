/* Sets of ranks: "all", or numbers and ranges such as "0,4-7,8-63:8,last". */
#ifndef ENVPROP_RANKSET_H
#define ENVPROP_RANKSET_H

#include "base/text.h"

/* NULL if set is valid; else what is wrong, and *place is where. */
const char *rank_set_fault(const char *set, const char **place);
/* These take a valid set. With a size of -1, "last" is no rank. */
bool rank_set_has(const char *set, int32_t rank, int32_t size);
bool rank_set_needs_size(const char *set);
int32_t rank_set_lowest(const char *set, int32_t size);

#endif
