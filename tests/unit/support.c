#include "support.h"

#include <string.h>

unsigned random_below(unsigned limit)
{
    static uint64_t seed = 20261229;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % limit;
}

char *random_text(const char *alphabet, unsigned longest)
{
    unsigned size = random_below(longest + 1);
    char *text = allocate(size + 1);
    for (unsigned i = 0; i < size; i++)
        text[i] = (char)(alphabet ? alphabet[random_below(strlen(alphabet))]
                                  : 1 + (int)random_below(255));
    return text;
}

struct words split(const char *text)
{
    return words_split(text, " ");
}

const char *plan_entry(const char *items)
{
    struct arena *arena = shared_arena();
    struct words words = split(format("L/lib/libenvprop.so H/envprop-hop Jid %s", items));
    size_t start = arena->used;
    for (size_t i = 0; i < words.count; i++)
        items_put(arena, words.at[i][0], words.at[i] + 1);
    return items_spell(arena, start, "ENVPROP_PLAN=" ITEMS_VERSION);
}

struct view view_of(const char *items, const char *entries)
{
    struct words env = split(entries);
    words_add(&env, plan_entry(items));
    struct view view;
    cr_assert_eq(view_load(&view, shared_arena(), words_vector(&env)), DECODED_WHOLE);
    return view;
}
