/*
 * A set of names that looks at their first two bytes only, and so may hold too many. Each exec goes
 * through the environment several times; this lets most entries by in a few instructions.
 */
#ifndef ENVPROP_INITIALS_H
#define ENVPROP_INITIALS_H

#include "base/text.h"

struct initials {
    uint64_t bits[8];
};

/* Each name below may be followed by "=VALUE". */
static inline unsigned initials_place(const char *name)
{
    unsigned first = (unsigned char)name[0], second = first ? (unsigned char)name[1] : 0;
    return (first * 31 + (second ? second : '=')) % 512;
}

static inline void initials_add(struct initials *initials, const char *name)
{
    initials->bits[initials_place(name) / 64] |= 1ULL << initials_place(name) % 64;
}

static inline bool initials_have(const struct initials *initials, const char *name)
{
    return initials->bits[initials_place(name) / 64] >> initials_place(name) % 64 & 1;
}

#endif
