/* Answers --linked from what the loader has really loaded, so no file has to be opened. */
#ifndef ENVPROP_LINKED_H
#define ENVPROP_LINKED_H

#include "plan/plan.h"

/* The plan's --linked selectors that this program meets, as bits. A library that only a preload
 * has brought does not count. Call it before main. */
uint32_t linked_selectors(const struct plan *plan);

#endif
