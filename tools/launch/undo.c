#include "launch/undo.h"

#include "common/memory.h"

static uint32_t hash_of(const char *entry)
{
    return span_hash(span_of(entry ? entry : ""));
}

void note_change(struct launch *launch, const struct rule *rule, const char *before,
                 const char *entry)
{
    uint32_t index = (uint32_t)(rule - launch->view.plan.rules);
    if (!rule_adds_to_list(rule))
        log_add(&launch->log, LOG_REPLACED, index,
                format("%u %s", hash_of(entry), before ? before : ""));
    else if (!list_count(before, entry))
        log_add(&launch->log, LOG_ADDED, index, entry);
}

static void undo(struct words *env, const struct rule *rule, const struct log_item *item)
{
    const char *name = name_of_entry(rule->text), *value = env_get(env, name), *before = item->text;
    const char *entry = value ? format("%s=%s", name, value) : NULL;
    uint32_t hash;
    if (item->kind == LOG_ADDED)
        entry = list_remove(shared_arena(), entry, item->text);
    /* A value that the job has put there since travels on. But a value for each host may be
     * another host's, which Hydra has forwarded. */
    else if (text_take_number(&before, &hash) && *before++ == ' ' &&
             (hash == hash_of(entry) || rule->scope == SCOPE_HOST))
        entry = *before ? before : NULL;
    env_set(env, name, entry ? entry_value(entry) : NULL);
}

void undo_ended_rules(struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    bool *ends = allocate(plan->count * sizeof *ends);
    FOR_EACH_RULE(rule, plan)
        if ((ends[rule - plan->rules] = rule_verdict(plan, rule, &launch->decision).ends))
            rule->applied = NULL;
    for (size_t i = launch->log.count; i-- > 0;) {
        struct log_item *item = &launch->log.items[i];
        bool is_change = item->kind == LOG_ADDED || item->kind == LOG_REPLACED;
        if ((!is_change && item->kind != LOG_APPLIED) || !ends[item->rule])
            continue;
        if (is_change && rule_names_variable(&plan->rules[item->rule]))
            undo(&launch->env, &plan->rules[item->rule], item);
        item->kind = 0;
    }
    launch_index(launch);
}
