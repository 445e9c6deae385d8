#include "launch/undo.h"

#include "base/list.h"
#include "common/memory.h"

static uint32_t hash_of(const char *entry)
{
    return span_hash(span_of(entry ? entry : ""));
}

void note_change(struct log *log, const struct edit *edit, const struct rule *rule,
                 const char *entry)
{
    const char *before = *edit_slot(edit, rule->text);
    uint32_t index = (uint32_t)(rule - edit->view->plan.rules);
    if (!rule_adds_to_list(rule))
        log_add(log, LOG_REPLACED, index, format("%u %s", hash_of(entry), before ? before : ""));
    else if (!list_count(before, entry))
        log_add(log, LOG_ADDED, index, entry);
}

static void undo(struct edit *edit, const struct rule *rule, const struct log_item *item)
{
    const char **slot = edit_slot(edit, rule->text), *before = item->text;
    uint32_t hash;
    if (item->kind == LOG_ADDED) {
        *slot = list_remove(edit->arena, *slot, item->text);
    } else if (text_take_number(&before, &hash) && *before++ == ' ') {
        /* A value that the job has put there since travels on. But a value for each host may be
         * another host's, which Hydra has forwarded. */
        if (hash == hash_of(*slot) || rule_is_per_host(rule))
            *slot = *before ? before : NULL;
    }
}

void undo_rules(struct log *log, struct edit *edit,
                bool (*chosen)(const struct rule *rule, const void *context), const void *context)
{
    for (size_t i = log->count; i-- > 0;) {
        struct log_item *item = &log->items[i];
        struct rule *rule = &edit->view->plan.rules[item->rule];
        bool is_change = item->kind == LOG_ADDED || item->kind == LOG_REPLACED;
        if ((!is_change && item->kind != LOG_APPLIED) || !chosen(rule, context))
            continue;
        if (is_change && rule_names_variable(rule))
            undo(edit, rule, item);
        rule->applied = NULL;
        item->kind = 0;
    }
}
