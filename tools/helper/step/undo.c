#include "helper/step/undo.h"

#include <string.h>

#include "base/names.h"
#include "common/memory.h"

/* The state is one variable, which the kernel limits, so a larger value is set aside. */
enum {
    MAX_LOGGED_SIZE = 1024
};

static uint32_t hash_of(const char *entry)
{
    return span_hash(span_of(entry ? entry : ""));
}

void note_change(struct hop *hop, const struct rule *rule, const char *before, const char *entry,
                 struct words *aside)
{
    uint32_t index = (uint32_t)(rule - hop->view.plan.rules);
    if (!rule_adds_to_list(rule) && before && span_of(before).size > MAX_LOGGED_SIZE) {
        words_add(aside, format(ASIDE_PREFIX "%u_%s", index, before));
        before = name_of_entry(aside->at[aside->count - 1]);
    }
    if (!rule_adds_to_list(rule))
        log_add(&hop->log, LOG_REPLACED, index,
                format("%u %s", hash_of(entry), before ? before : ""));
    else if (!list_count(before, entry))
        log_add(&hop->log, LOG_ADDED, index, entry);
}

/* What was logged in place of an entry: that entry, nothing, or the name that it is set aside as.
 */
static const char *take_back(struct words *env, const char *logged)
{
    if (!text_after(logged, ASIDE_PREFIX))
        return *logged ? logged : NULL;
    const char *value = env_get(env, logged);
    env_set(env, logged, NULL);
    const char *name = strchr(logged + strlen(ASIDE_PREFIX), '_');
    return value && name ? format("%s=%s", name + 1, value) : NULL;
}

static void undo(struct words *env, const struct rule *rule, const struct log_item *item)
{
    const char *name = name_of_entry(rule->text), *value = env_get(env, name), *before = item->text;
    const char *entry = value ? format("%s=%s", name, value) : NULL;
    uint32_t hash;
    if (item->kind == LOG_ADDED) {
        entry = list_remove(shared_arena(), entry, item->text);
    } else if (text_take_number(&before, &hash) && *before++ == ' ') {
        before = take_back(env, before);
        name = rule->is_glob && before ? name_of_entry(before) : name;
        /* A value that the job has put there since travels on. But a value for each host may be
         * another host's, which Hydra has forwarded. */
        if (hash == hash_of(entry) || rule->scope == SCOPE_HOST)
            entry = before;
    }
    env_set(env, name, entry ? entry_value(entry) : NULL);
}

void undo_ended_rules(struct hop *hop)
{
    const struct plan *plan = &hop->view.plan;
    bool *ends = allocate(plan->count * sizeof *ends);
    FOR_EACH_RULE(rule, plan)
        if ((ends[rule - plan->rules] = rule_verdict(plan, rule, &hop->decision).ends))
            rule->applied = NULL;
    for (size_t i = hop->log.count; i-- > 0;) {
        struct log_item *item = &hop->log.items[i];
        bool is_change = item->kind == LOG_ADDED || item->kind == LOG_REPLACED;
        if ((!is_change && item->kind != LOG_APPLIED) || !ends[item->rule])
            continue;
        const struct rule *rule = &plan->rules[item->rule];
        if (is_change && rule->kind == ITEM_LIMIT)
            env_put(&hop->limits, item->text);
        else if (is_change && (rule_names_variable(rule) || rule->kind == ITEM_UNSET))
            undo(&hop->env, rule, item);
        item->kind = 0;
    }
    hop_index(hop);
}
