#include "helper/step/log.h"

#include "common/memory.h"

struct log log_decode(struct span bytes)
{
    struct log log = {.items = allocate(0)};
    struct log_item item;
    while (items_next(&bytes, &item.kind, &item.text)) {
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

struct span log_encode(const struct log *log)
{
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    for (const struct log_item *item = log->items; item < log->items + log->count; item++)
        if (item->kind)
            items_put(arena, item->kind, format("%u %s", item->rule, item->text));
    check_arena();
    return (struct span){arena->base + start, arena->used - start};
}

void log_forget(struct log *log, uint32_t rule)
{
    for (struct log_item *item = log->items; item < log->items + log->count; item++)
        if (item->rule == rule && !log_kind_is_fact(item->kind))
            item->kind = 0;
}

const char *log_fact(const struct log *log, char kind)
{
    for (size_t i = 0; i < log->count; i++)
        if (log->items[i].kind == kind)
            return log->items[i].text;
    return NULL;
}

bool log_kind_is_fact(char kind)
{
    return kind == LOG_JOB || kind == LOG_ALLOCATION || kind == LOG_LAUNCH || kind == LOG_ROOT;
}

void log_forget_fact(struct log *log, char kind)
{
    for (size_t i = 0; i < log->count; i++)
        if (log->items[i].kind == kind)
            log->items[i].kind = 0;
}

void log_note_fact(struct log *log, char kind, const char *text)
{
    if (!text)
        return;
    log_forget_fact(log, kind);
    log_add(log, kind, 0, text);
}
