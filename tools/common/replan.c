#include "common/replan.h"

#include "base/items.h"
#include "common/memory.h"

const char *replan(const struct plan *plan, const char *spelled, item_filter *filter)
{
    struct arena *arena = shared_arena();
    struct items items = {0};
    items_decode(arena, spelled, &items);
    size_t start = arena->used;
    char kind;
    const struct rule *next = plan->rules;
    for (const char *text; items_next(&items.bytes, &kind, &text);) {
        while (kind_is_rule(kind) && !kind_is_rule(next->kind))
            next++;
        const struct rule *rule = kind_is_rule(kind) ? next++ : NULL;
        if ((text = filter(rule, &kind, text)))
            items_put(arena, kind, text);
    }
    spelled = items_spell(arena, start, ITEMS_VERSION);
    check_arena();
    return spelled;
}
