#include "launch/log.h"

#include "common/memory.h"

struct log log_open(const struct state *state)
{
    struct log log = {.items = allocate(0)};
    struct log_item item;
    for (struct span rest = state->log; items_next(&rest, &item.kind, &item.text);) {
        text_take_number(&item.text, &item.rule);
        log_add(&log, item.kind, item.rule, item.text + 1);
    }
    return log;
}

void log_add(struct log *log, char kind, uint32_t rule, const char *text)
{
    struct log_item item = {kind, rule, text};
    APPEND(log->items, log->count, item);
}

void log_close(const struct log *log, struct state *state)
{
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    for (const struct log_item *item = log->items; item < log->items + log->count; item++)
        if (item->kind)
            items_put(arena, item->kind, format("%u %s", item->rule, item->text));
    check_arena();
    state->log = (struct span){arena->base + start, arena->used - start};
}

const char *log_fact(const struct state *state, char kind)
{
    struct log log = log_open(state);
    for (size_t i = 0; i < log.count; i++)
        if (log.items[i].kind == kind)
            return log.items[i].text;
    return NULL;
}

void log_note_fact(struct state *state, char kind, const char *text)
{
    if (!text)
        return;
    struct log log = log_open(state);
    for (size_t i = 0; i < log.count; i++)
        if (log.items[i].kind == kind)
            log.items[i].kind = 0;
    log_add(&log, kind, 0, text);
    log_close(&log, state);
}
