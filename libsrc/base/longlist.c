#include "base/longlist.h"

#include "base/names.h"

enum {
    LONG_SIZE = 256
};

struct slot {
    const char *entry;
    uint32_t size, count;
};

struct long_list {
    const char *text; /* NAME=ENTRIES */
    size_t size;
    char *room, *room_end; /* round text; NULL while that is the caller's */
    struct slot *slots;
    size_t mask, count;
};

bool list_is_long(const char *list)
{
    size_t size = 0;
    while (list && size < LONG_SIZE && list[size])
        size++;
    return size == LONG_SIZE && *entry_value(list) && !span_is(entry_name(list), PRELOAD_VARIABLE);
}

static struct slot *slot_for(const struct long_list *index, struct span entry)
{
    for (size_t i = span_hash(entry);; i++) {
        struct slot *slot = &index->slots[i & index->mask];
        if (!slot->count || span_equal((struct span){slot->entry, slot->size}, entry))
            return slot;
    }
}

static void note_entry(struct long_list *index, struct span entry)
{
    struct slot *slot = slot_for(index, entry);
    *slot = (struct slot){entry.at, (uint32_t)entry.size, slot->count + 1};
    index->count++;
}

static struct long_list *make_index(struct arena *arena, const char *list)
{
    size_t size = 0, entries = 1, slots = 16;
    for (; list[size]; size++)
        entries += list[size] == ':';
    while (slots < 2 * entries)
        slots *= 2;
    struct long_list *index = arena_take(arena, sizeof *index);
    struct slot *table = arena_take(arena, slots * sizeof *table);
    if (!table)
        return NULL;
    *index = (struct long_list){list, size, .slots = table, .mask = slots - 1};
    for (const char *start = entry_value(list), *at = start; at <= list + size; at++) {
        if (*at && *at != ':')
            continue;
        note_entry(index, (struct span){start, (size_t)(at - start)});
        start = at + 1;
    }
    return index;
}

static void write_at(char *to, struct span text)
{
    arena_put(&(struct arena){.base = to, .size = text.size}, text);
}

/* Returns the text, or NULL if the arena is full. */
static char *make_room(struct arena *arena, struct long_list *index, size_t more)
{
    if (index->room && (size_t)(index->text - index->room) > more &&
        (size_t)(index->room_end - index->text) > index->size + more)
        return (char *)index->text;
    size_t margin = index->size + more + 1;
    if (!(index->room = arena_take(arena, index->size + 2 * margin)))
        return NULL;
    index->room_end = index->room + index->size + 2 * margin;
    write_at(index->room + margin, (struct span){index->text, index->size});
    return index->room + margin;
}

/* The list has that entry once, and another beside it. The index points elsewhere, so text may
 * change. */
static void take_out(struct long_list *index, char *text, struct span name, struct span entry)
{
    char *at = text + name.size, *end = text + index->size;
    for (;;) {
        char *next = at + 1;
        while (*next && *next != ':')
            next++;
        if (span_equal((struct span){at + 1, (size_t)(next - at - 1)}, entry))
            break;
        at = next;
    }
    for (; at + entry.size + 1 <= end; at++)
        *at = at[entry.size + 1];
    while (at <= end)
        *at++ = '\0';
    text[name.size] = '=';
    index->size -= entry.size + 1;
}

const char *long_list_put(struct arena *arena, struct long_list **index, const char *list,
                          const char *addition, enum list_place place, bool moves)
{
    struct span name = entry_name(addition), entry = span_of(entry_value(addition));
    if (!*index || (*index)->text != list || 4 * (*index)->count > 3 * (*index)->mask)
        *index = make_index(arena, list);
    struct long_list *it = *index;
    uint32_t count = it && !text_has(entry.at, ':') ? slot_for(it, entry)->count : UINT32_MAX;
    if (count == 1 && !moves)
        return list;
    char *text = count > 1 || (count && it->size == name.size + 1 + entry.size)
                     ? NULL
                     : make_room(arena, it, entry.size + 1);
    if (!text)
        return (moves ? list_put : list_ensure)(arena, list, addition, place);

    if (count)
        take_out(it, text, name, entry);
    else
        note_entry(it, entry);
    if (place == LIST_FRONT) {
        text[name.size] = ':';
        text -= entry.size + 1;
        write_at(text, span_of(addition));
    } else {
        text[it->size] = ':';
        write_at(text + it->size + 1, entry);
    }
    it->size += entry.size + 1;
    return it->text = text;
}
