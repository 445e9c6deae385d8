#include "common/packed.h"

#include <errno.h>
#include <string.h>

#include "base/items.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "launchers/launchers.h"

enum {
    ENTRY_KIND = 'e',
    CARRIER_SIZE = 60000,
    MAX_PRIVATE_SIZE = 16 << 20,
};

const char *spell_entries(const struct words *entries)
{
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    for (size_t i = 0; i < entries->count; i++)
        items_put(arena, ENTRY_KIND, entries->at[i]);
    const char *spelled = items_spell(arena, start, ITEMS_VERSION);
    check_arena();
    return spelled;
}

struct words pack_entries(const char *prefix, const struct words *entries)
{
    struct words carriers = {0};
    struct span spelled = span_of(entries->count ? spell_entries(entries) : "");
    for (size_t done = 0; done < spelled.size; done += CARRIER_SIZE)
        words_add(&carriers,
                  format("%s%zu=%.*s", prefix, carriers.count, CARRIER_SIZE, spelled.at + done));
    return carriers;
}

static bool read_spelled(const char *spelled, struct words *entries)
{
    struct items items;
    if (items_decode(shared_arena(), spelled, &items) != DECODED_WHOLE)
        return false;
    char kind;
    for (const char *entry; items_next(&items.bytes, &kind, &entry);)
        words_add(entries, entry);
    return true;
}

void put_entries(struct words *env, struct words entries)
{
    for (char *const *it = words_vector(&entries); *it; it++)
        env_set(env, name_of_entry(*it), text_has(*it, '=') ? entry_value(*it) : NULL);
}

struct words take_packed(struct words *env, const char *prefix)
{
    struct words parts = {0}, entries = {0};
    for (const char *name, *part;
         (part = env_get(env, name = format("%s%zu", prefix, parts.count)));) {
        words_add(&parts, part);
        env_set(env, name, NULL);
    }
    if (parts.count && !read_spelled(words_join(&parts, ""), &entries))
        notice("some variables are lost: %s* arrived damaged", prefix);
    return entries;
}

void unpack_entries(struct words *env)
{
    put_entries(env, take_packed(env, CARRIER_PREFIX));
}

/* Where the hosts share no folder, it has come with the job's input files. */
void unpack_private_file(struct words *env)
{
    const char *path = env_get(env, PRIVATE_VARIABLE), *spelled = NULL;
    if (!path)
        return;
    env_set(env, PRIVATE_VARIABLE, NULL);
    for (const struct launcher *it = launchers; it->kind && !spelled; it++)
        if (env_get(env, it->input_folder))
            spelled =
                read_file(format("%s/%s", env_get(env, it->input_folder), text_base_name(path)),
                          MAX_PRIVATE_SIZE)
                    .at;
    spelled = spelled ? spelled : read_file(path, MAX_PRIVATE_SIZE).at;
    struct words entries = {0};
    if (!spelled || !read_spelled(spelled, &entries))
        notice("the job's secrets and the rules that hold them did not arrive: %s: %s", path,
               spelled ? "it is damaged" : strerror(errno));
    put_entries(env, entries);
}
