/*
 * Memory that the caller lends, handed out front to back.
 *
 * Running out is harmless: it sets `full`, texts come back empty, and the caller, who checks once
 * at the end, tries again with more.
 */
#ifndef ENVPROP_ARENA_H
#define ENVPROP_ARENA_H

#include "base/text.h"

struct arena {
    char *base; /* aligned for a pointer */
    size_t size;
    size_t used;
    bool full;
};

/* Zeroed, or NULL. */
void *arena_take(struct arena *arena, size_t size);

/* A text is built by noting `used`, putting its parts, and ending it. */
void arena_put(struct arena *arena, struct span part);
void arena_put_text(struct arena *arena, const char *part);
void arena_put_byte(struct arena *arena, char byte);
void arena_put_number(struct arena *arena, uint64_t number);
/* The lowest digits of number. */
void arena_put_hex(struct arena *arena, uint64_t number, unsigned digits);
const char *arena_end_text(struct arena *arena, size_t start);

const char *arena_copy(struct arena *arena, struct span text);

#endif
