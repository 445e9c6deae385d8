#include "plan/unset.h"

#include "base/names.h"

enum {
    MAX_SEEN_SIZE = 60000
};

static bool has_name(const char *seen, struct span name)
{
    struct span word;
    for (const char *rest = seen ? entry_value(seen) : "";
         text_next_word(&rest, SEEN_SEPARATOR, &word);)
        if (span_equal(word, name))
            return true;
    return false;
}

const char *seen_with(struct arena *arena, const char *seen, const struct span names[],
                      size_t count)
{
    size_t start = arena->used;
    for (size_t i = 0; i < count && arena->used - start < MAX_SEEN_SIZE; i++) {
        if (has_name(seen, names[i]))
            continue;
        if (arena->used == start)
            arena_put_text(arena, seen ? seen : SEEN_VARIABLE "=");
        arena_put(arena, names[i]);
        arena_put_text(arena, SEEN_SEPARATOR);
    }
    if (arena->used - start >= MAX_SEEN_SIZE && seen && span_of(seen).size >= MAX_SEEN_SIZE)
        arena->used = start;
    return arena->used == start ? seen : arena_end_text(arena, start);
}
