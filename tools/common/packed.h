/*
 * Variables that a hop would mangle or refuse travel inside ENVPROP_CARRY_0, _1 and so on, spelled
 * like the plan. The helper unpacks them on the other side.
 */
#ifndef ENVPROP_PACKED_H
#define ENVPROP_PACKED_H

#include "common/words.h"

#define CARRIER_PREFIX "ENVPROP_CARRY_"

/* The carriers for these entries, named by prefix and a number. */
struct words pack_entries(const char *prefix, const struct words *entries);
/* Takes such carriers out of env, and returns their entries. */
struct words take_packed(struct words *env, const char *prefix);
/* An entry without "=" removes its variable. */
void put_entries(struct words *env, struct words entries);
/* Puts what a bridge has packed into env. */
void unpack_entries(struct words *env);

/* The same spelling in one piece, as a private file holds it. */
const char *spell_entries(const struct words *entries);
/* Puts the entries of the file that ENVPROP_PRIVATE names into env, or says that it cannot. */
void unpack_private_file(struct words *env);

#endif
