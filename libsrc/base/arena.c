#include "base/arena.h"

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
    typedef uintptr_t __attribute__((may_alias)) word;
    word *block = (void *)advance(arena, words * sizeof(word));
    for (size_t i = 0; block && i < words; i++)
        block[i] = 0;
    return block;
}

void arena_put(struct arena *arena, struct span part)
{
    char *to = advance(arena, part.size);
    size_t done = 0;
    for (; to && part.size - done >= sizeof(uintptr_t); done += sizeof(uintptr_t))
        __builtin_memcpy(to + done, part.at + done, sizeof(uintptr_t));
    for (; to && done < part.size; done++)
        to[done] = part.at[done];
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
