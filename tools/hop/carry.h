/*
 * Variables that a hop would mangle or refuse travel inside ENVPROP_CARRY_0, _1 and so on, spelled
 * like the plan. The helper unpacks them on the other side.
 */
#ifndef ENVPROP_CARRY_H
#define ENVPROP_CARRY_H

#include "common/words.h"

/* The carrier entries for these. An entry without "=" removes its variable. */
struct words carry_pack(const struct words *entries);
void carry_unpack(struct words *env);

#endif
