#include "record/record.h"

#include "base/glob.h"
#include "base/names.h"
#include "base/siphash.h"
#include "plan/secrets.h"

static const char **slot_for(struct snapshot snapshot, struct span name)
{
    for (size_t i = span_hash(name);; i++) {
        const char **slot = &snapshot.slots[i & snapshot.mask];
        if (!*slot || span_equal(entry_name(*slot), name))
            return slot;
    }
}

struct snapshot snapshot_take(struct arena *arena, char *const envp[])
{
    size_t size = 2, count = vector_count(envp);
    while (size <= count + count / 2)
        size *= 2;
    struct snapshot snapshot = {arena_take(arena, size * sizeof(char *)), size - 1};
    for (size_t i = 0; snapshot.slots && i < count; i++) {
        const char *entry = envp[i];
        struct span name = entry_name(entry);
        if (!name.size || !name.at[name.size] || text_after(entry, "ENVPROP_"))
            continue;
        const char **slot = slot_for(snapshot, name);
        if (!*slot)
            *slot = span_is(name, PRELOAD_VARIABLE) ? preload_without_library(arena, entry) : entry;
    }
    return snapshot;
}

static void put_escaped(struct arena *arena, struct span text, const char *also)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.at[i];
        if (byte > ' ' && byte <= '~' && byte != '%' && !text_has(also, (char)byte)) {
            arena_put_byte(arena, (char)byte);
        } else {
            arena_put_byte(arena, '%');
            arena_put_hex(arena, byte, 2);
        }
    }
}

struct record record_begin(struct arena *arena, const struct view *view,
                           const struct record_head *head)
{
    /* The first newline sets it off from a record that a full disk has cut short. */
    struct record record = {arena, view, .start = arena->used};
    arena_put_text(arena, "\n" RECORD_VERSION " ");
    arena_put_byte(arena, head->kind);
    const uint64_t numbers[] = {head->node, head->parent, head->time, head->pid};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        arena_put_byte(arena, ' ');
        arena_put_hex(arena, numbers[i], i < 3 ? 16 : 8);
    }
    arena_put_byte(arena, ' ');
    put_escaped(arena, span_of(*head->name ? head->name : "?"), "");
    return record;
}

void record_put(struct record *record, char tag, struct span text)
{
    arena_put_byte(record->arena, ' ');
    arena_put_byte(record->arena, tag);
    put_escaped(record->arena, text, tag >= 'a' ? "" : ":");
}

static void put_numbers(struct record *record, char tag, const uint32_t numbers[], size_t count)
{
    record_put(record, tag, span_of(""));
    for (size_t i = 0; i < count; i++) {
        arena_put_text(record->arena, i ? "," : "");
        arena_put_number(record->arena, numbers[i]);
    }
}

void record_put_decision(struct record *record, const struct decision *decision, char *const argv[])
{
    struct identity it = decision->next.identity;
    put_numbers(
        record, TAG_ROLE,
        (uint32_t[]){decision->next.role, decision->launcher->kind, decision->launcher->bridge}, 3);
    if (decision->starts_rank && !decision->resumes_rank)
        put_numbers(record, TAG_RANK,
                    (uint32_t[]){(uint32_t)it.family + 1, (uint32_t)it.rank + 1,
                                 (uint32_t)it.size + 1, (uint32_t)it.local_rank + 1,
                                 (uint32_t)it.local_size + 1},
                    5);
    if (decision->is_wrapper)
        record_put(record, TAG_WRAPPER, span_of(""));
    /* Only an option's name is written: arguments can hold values. The bridges note their own. */
    for (; argv && *argv; argv++)
        if (set_has(decision->launcher->limiting_options, entry_name(*argv)))
            record_put(record, TAG_OPTION, entry_name(*argv));
}

static void put_entry(struct record *record, char tag, const char *entry)
{
    struct span name = entry_name(entry);
    record_put(record, tag, name);
    arena_put_byte(record->arena, ':');
    arena_put_hex(record->arena, siphash(record->view->plan.trace_key, span_of(entry)) | 1, 8);

    int32_t index = view_find(record->view, name);
    const struct variable *variable = index < 0 ? NULL : &record->view->variables[index];
    bool is_gone = record->is_command && tag == TAG_SET && variable && variable->is_replaced;
    if (variable && variable->is_named && !is_gone && !is_secret(&record->view->plan, entry)) {
        arena_put_byte(record->arena, '=');
        put_escaped(record->arena, span_of(entry_value(entry)), "");
    }
}

void record_put_changes(struct record *record, struct snapshot before, struct snapshot after,
                        bool by_envprop)
{
    if (record->arena->full)
        return;
    for (size_t i = 0; before.slots && i <= before.mask; i++)
        if (before.slots[i] && !*slot_for(after, entry_name(before.slots[i])))
            record_put(record, by_envprop ? TAG_REMOVED : TAG_DROPPED, entry_name(before.slots[i]));
    for (size_t i = 0; i <= after.mask; i++) {
        const char *entry = after.slots[i],
                   *old = entry && before.slots ? *slot_for(before, entry_name(entry)) : NULL;
        if (entry != old && (!old || !text_equal(old, entry)))
            put_entry(record, by_envprop ? TAG_RESTORED : TAG_SET, entry);
    }
}

struct span record_end(struct record *record)
{
    struct arena *arena = record->arena;
    if (arena->full)
        return span_of("");
    const char *start = arena->base + record->start;
    uint32_t checksum = span_hash((struct span){start + 1, arena->used - record->start - 1});
    arena_put_text(arena, " #");
    arena_put_hex(arena, checksum, 8);
    arena_put_byte(arena, '\n');
    return (struct span){start, arena->full ? 0 : arena->used - record->start};
}
