#include "common/packed.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/items.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "plan/state.h"

enum {
    ENTRY_KIND = 'e',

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

struct words pack_entries(const char *prefix, const struct words *entries, int size)
{
    struct words carriers = {0};
    struct span spelled = span_of(entries->count ? spell_entries(entries) : "");
    for (size_t done = 0; done < spelled.size; done += (size_t)size)
        words_add(&carriers, format("%s%zu=%.*s", prefix, carriers.count, size, spelled.at + done));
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

static const char *condition_for(const char *entry)
{
    return format("=%08x", span_hash(span_of(entry)));
}

const char *entry_in_place_of(const char *other, const char *entry)
{
    return format("%s%s", condition_for(other), entry);
}

void put_entries(struct words *env, struct words entries)
{
    for (char *const *it = words_vector(&entries); *it; it++) {
        const char *entry = *it + (**it == '=' ? strnlen(*it, strlen(condition_for(""))) : 0),
                   *name = name_of_entry(entry);
        if (entry == *it ||
            (env_get(env, name) &&
             text_after(*it, condition_for(format("%s=%s", name, env_get(env, name))))))
            env_set(env, name, text_has(entry, '=') ? entry_value(entry) : NULL);
    }
}

static void drop_carriers(struct words *env, const char *prefix)
{
    for (size_t i = env->count; i-- > 0;)
        if (i < env->count && text_after(env->at[i], prefix))
            env_set(env, name_of_entry(env->at[i]), NULL);
}

struct words take_packed(struct words *env, const char *prefix)
{
    struct words parts = {0}, entries = {0};
    for (const char *part; (part = env_get(env, format("%s%zu", prefix, parts.count))) &&
                           !text_equal(part, NO_PAYLOAD);)
        words_add(&parts, part);
    drop_carriers(env, prefix);
    if (parts.count && !read_spelled(words_join(&parts, ""), &entries))
        notice("some variables are lost: %s* arrived damaged", prefix);
    return entries;
}

/* Where the hosts share no folder, it has come with the job's input files. */
static void unpack_file(struct words *env, const char *variable)
{
    const char *path = env_get(env, variable), *spelled = NULL;
    if (!path || text_equal(path, NO_PAYLOAD))
        return;
    for (const struct launcher *it = launchers; it->kind && !spelled; it++)
        if (env_get(env, it->input_folder))
            spelled =
                read_file(format("%s/%s", env_get(env, it->input_folder), text_base_name(path)),
                          MAX_PRIVATE_SIZE)
                    .at;
    spelled = spelled ? spelled : read_file(path, MAX_PRIVATE_SIZE).at;
    if (descriptor_named(path) >= 0)
        close(descriptor_named(path));
    struct words entries = {0};
    if (!spelled || !read_spelled(spelled, &entries))
        notice(
            "the secrets and other values in a private file did not arrive: %s: %s; " PUBLIC_ADVICE,
            path, spelled ? "it is damaged" : strerror(errno));
    put_entries(env, entries);
}

/* A scheduler gives each task the variables of the job's submission again, which are stale then. */
void unpack_payload(struct words *env)
{
    unpack_file(env, PAYLOAD_VARIABLE);
    const char *spelled = env_get(env, STATE_VARIABLE);
    struct state state = state_initial();
    if (spelled && state_decode(shared_arena(), spelled, &state) == DECODED_WHOLE &&
        state.flags & STATE_CROSSED) {
        put_entries(env, take_packed(env, CARRIER_PREFIX));
        unpack_file(env, PRIVATE_VARIABLE);
    }
    drop_carriers(env, CARRIER_PREFIX);
    env_set(env, PRIVATE_VARIABLE, NULL);
    env_set(env, PAYLOAD_VARIABLE, NULL);
}
