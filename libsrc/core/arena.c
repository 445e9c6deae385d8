#include "core/arena.h"

static char *advance(struct arena *arena, size_t size)
{
    if (arena->full || size > arena->size - arena->used) {
        arena->full = true;
        return NULL;
    }
    arena->used += size;
    return arena->base + arena->used - size;
}

void *arena_take(struct arena *arena, size_t size)
{
    size_t words = (size + sizeof(uintptr_t) - 1) / sizeof(uintptr_t);
    advance(arena, -arena->used % sizeof(uintptr_t));
    void *block = advance(arena, words * sizeof(uintptr_t));
    if (block)
        __builtin_memset(block, 0, words * sizeof(uintptr_t));
    return block;
}

void arena_put(struct arena *arena, struct span part)
{
    char *to = advance(arena, part.size);
    for (size_t i = 0; to && i < part.size; i++)
        to[i] = part.at[i];
}

void arena_put_text(struct arena *arena, const char *part)
{
    arena_put(arena, span_of(part));
}

void arena_put_byte(struct arena *arena, char byte)
{
    char *to = advance(arena, 1);
    if (to)
        *to = byte;
}

void arena_put_number(struct arena *arena, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    arena_put(arena, (struct span){digits + start, sizeof digits - start});
}

void arena_put_hex(struct arena *arena, uint64_t number, unsigned digits)
{
    while (digits--)
        arena_put_byte(arena, "0123456789abcdef"[number >> 4 * digits & 15]);
}

const char *arena_end_text(struct arena *arena, size_t start)
{
    arena_put_byte(arena, '\0');
    return arena->full ? "" : arena->base + start;
}

const char *arena_copy(struct arena *arena, struct span text)
{
    size_t start = arena->used;
    arena_put(arena, text);
    return arena_end_text(arena, start);
}
