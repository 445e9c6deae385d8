#include "bridges/packed.h"

#include "base/items.h"
#include "common/memory.h"

#define CARRIER_FORM "ENVPROP_CARRY_%zu"

enum {
    ENTRY_KIND = 'e',
    CARRIER_SIZE = 60000,
};

struct words pack_entries(const struct words *entries)
{
    struct words carriers = {0};
    if (!entries->count)
        return carriers;
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    for (size_t i = 0; i < entries->count; i++)
        items_put(arena, ENTRY_KIND, entries->at[i]);
    struct span spelled = span_of(items_spell(arena, start, ITEMS_VERSION));
    check_arena();
    for (size_t done = 0; done < spelled.size; done += CARRIER_SIZE)
        words_add(&carriers,
                  format(CARRIER_FORM "=%.*s", carriers.count, CARRIER_SIZE, spelled.at + done));
    return carriers;
}

void unpack_entries(struct words *env)
{
    struct words parts = {0};
    for (;;) {
        const char *name = format(CARRIER_FORM, parts.count), *part = env_get(env, name);
        if (!part)
            break;
        words_add(&parts, part);
        env_set(env, name, NULL);
    }
    if (!parts.count)
        return;

    struct items items;
    if (items_decode(shared_arena(), words_join(&parts, ""), &items) != DECODED_WHOLE) {
        notice("some variables are lost: ENVPROP_CARRY_* arrived damaged");
        return;
    }
    char kind;
    const char *entry;
    while (items_next(&items.bytes, &kind, &entry)) {
        if (text_has(entry, '='))
            env_put(env, entry);
        else
            env_set(env, entry, NULL);
    }
}
