#include "launch/select.h"

#include "common/describe.h"
#include "common/message.h"
#include "common/rankset.h"
#include "launch/values.h"

static bool has_rank_selector(const struct plan *plan, const struct rule *rule)
{
    for (const struct rule *it = plan->rules + rule->group; kind_is_selector(it->kind); it++)
        if (it->kind != ITEM_PROGRAM)
            return true;
    return false;
}

static bool selects_this_rank(const struct launch *launch, const struct rule *rule)
{
    const struct plan *plan = &launch->view.plan;
    struct identity identity = launch->decision.next.identity;
    for (const struct rule *it = plan->rules + rule->group; kind_is_selector(it->kind); it++)
        if (it->kind != ITEM_PROGRAM && !text_equal(it->text, "all") &&
            (it->kind == ITEM_RANKS ? identity.rank : identity.local_rank) < 0)
            stop_rank(launch, rule, "its launcher does not tell that number");
    return rank_selectors_hold(plan, rule, identity.rank, identity.local_rank);
}

/* A selected program that is no rank. */
static bool is_due_outside_rank(const struct launch *launch, const struct rule *rule)
{
    const struct plan *plan = &launch->view.plan;
    if (has_rank_selector(plan, rule) || launch->decision.program.kind == PROGRAM_LAUNCHER)
        return false;
    if (rule->kind != ITEM_WRAP)
        notice("%s is no rank, so it does not get %s", launch->name, describe_item(rule));
    return rule->kind == ITEM_WRAP;
}

bool rule_is_due(const struct launch *launch, const struct rule *rule)
{
    const struct plan *plan = &launch->view.plan;
    const struct decision *decision = &launch->decision;
    bool is_new = launch->is_command && rule >= plan->rules + plan->newest;
    if (rule_is_per_host(rule))
        return !rule->applied && (is_new || decision->starts_rank || launch->has_crossed);
    if (rule->flags & RULE_IN_PROGRAM ? !decision_selects(plan, decision, rule)
                                      : rule->applied || !(is_new || decision->starts_rank))
        return false;
    if (!(rule->flags & RULE_IN_RANK))
        return true;
    if (decision->next.role != ROLE_RANK)
        return rule->flags & RULE_IN_PROGRAM && is_due_outside_rank(launch, rule);
    return selects_this_rank(launch, rule);
}

bool is_first_selected_rank(const struct launch *launch, const struct rule *rule)
{
    /* A rank knows only its own place, so this takes the hosts to be filled one by one. */
    struct identity identity = launch->decision.next.identity;
    for (int32_t lower = 0; lower < identity.rank; lower++)
        if (rank_selectors_hold(&launch->view.plan, rule, lower,
                                identity.local_size > 0 ? lower % identity.local_size : lower))
            return false;
    return true;
}

void warn_of_empty_rank_sets(const struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    struct identity identity = launch->decision.next.identity;
    struct words warned = {0};
    for (const struct rule *it = plan->rules; it < plan->rules + plan->count; it++) {
        int32_t size = it->kind == ITEM_RANKS         ? identity.size
                       : it->kind == ITEM_LOCAL_RANKS ? identity.local_size
                                                      : -1;
        if (identity.rank != 0 || size < 0 || rank_set_lowest(it->text) < size ||
            words_have(&warned, describe_item(it)))
            continue;
        words_add(&warned, describe_item(it));
        notice("warning: %s holds none of the %d ranks %s", describe_item(it), size,
               it->kind == ITEM_RANKS ? "of the job" : "on this host");
    }
}
