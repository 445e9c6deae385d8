/*
 * Variables that a hop would mangle or refuse travel inside ENVPROP_CARRY_0, _1 and so on, spelled
 * like the plan. The helper unpacks them on the other side.
 */
#ifndef ENVPROP_PACKED_H
#define ENVPROP_PACKED_H

#include "common/words.h"

#define CARRIER_PREFIX "ENVPROP_CARRY_"

enum {
    CARRIER_SIZE = 60000
};

/* The carriers for these entries, named by prefix and a number, with values of that size at most.
 */
struct words pack_entries(const char *prefix, const struct words *entries, int size);
/* Takes such carriers out of env, and returns their entries. */
struct words take_packed(struct words *env, const char *prefix);
/* An entry without "=" removes its variable. */
void put_entries(struct words *env, struct words entries);

/* For put_entries: entry, but only where the variable is exactly that other. */
const char *entry_in_place_of(const char *other, const char *entry);

/* The same spelling in one piece, as a private file holds it. */
const char *spell_entries(const struct words *entries);
/* In place of a carrier or a private file that a task would inherit from its job's submission. */
#define NO_PAYLOAD "none"
/* Puts into env what a bridge has packed, or left in a file, or says that it cannot. */
void unpack_payload(struct words *env);

#endif
