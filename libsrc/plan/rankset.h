/* Sets of ranks: "all", or numbers and ranges such as "0,4-7,8-63:8". */
#ifndef ENVPROP_RANKSET_H
#define ENVPROP_RANKSET_H

#include "base/text.h"

/* NULL if set is valid; else what is wrong, and *place is where. */
const char *rank_set_fault(const char *set, const char **place);
/* These take a valid set. */
bool rank_set_has(const char *set, int32_t rank);
int32_t rank_set_lowest(const char *set);

#endif
