#include "bridges/payload.h"

#include "base/list.h"
#include "base/names.h"
#include "bridges/packed.h"
#include "common/describe.h"
#include "common/message.h"
#include "launch/apply.h"
#include "launch/trace.h"

enum {
    MAX_RULES_NAMED = 20
};

void launch_leave_for_job(struct launch *launch)
{
    state_leave_rank(&launch->decision.next, ROLE_JOB);
    launch->decision.next.flags |= STATE_NOT_A_RANK;
    launch->decision.next.expected = 0;
    rules_undo_for_crossing(launch);
}

void launch_take_payload(struct launch *launch, const struct payload *payload,
                         const struct words *own)
{
    for (size_t i = 0; i < own->count; i++)
        env_put(&launch->env, own->at[i]);
    launch->decision.next = payload->state;
}

static void gather_list_entry(struct payload *payload, const struct view *view, uint32_t index)
{
    const struct rule *rule = &view->plan.rules[index];
    const char *text = rule_in_force(rule);
    if (!text || !rule_adds_to_list(rule))
        return;
    int32_t place = view_find(view, entry_name(text));
    const struct variable *variable = &view->variables[place];
    if (variable->first_rule > index ||
        variable_is_kept(variable, payload->state.role == ROLE_RANK))
        return;

    if (place != VARIABLE_PRELOAD)
        words_add(rule->kind == ITEM_PREPEND ? &payload->prepended : &payload->appended, text);
    else if (!(rule->flags & RULE_PRELOAD) || payload->state.role != ROLE_LAUNCHER)
        payload->preload = list_ensure(shared_arena(), payload->preload, text, list_place_of(rule));
}

struct payload payload_gather(struct launch *launch)
{
    rules_undo_for_crossing(launch);
    const struct view *view = &launch->view;
    struct payload payload = {
        .preload = view->plan.observes ? NULL : view->variables[VARIABLE_PRELOAD].remembered,
        .state = launch->decision.next,
    };
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < view->count; i++) {
        const struct variable *variable = &view->variables[i];
        if (variable->remembered && variable_is_kept(variable, payload.state.role == ROLE_RANK))
            words_add(&payload.values, variable->remembered);
    }
    for (size_t i = 0; i < payload.values.count; i++)
        trace_note(TAG_CARRIED, copy_span(entry_name(payload.values.at[i])));
    for (uint32_t i = 0; i < view->plan.count; i++) {
        gather_list_entry(&payload, view, i);
        if (rule_is_per_host(&view->plan.rules[i]) && !view->plan.rules[i].applied)
            payload.state.flags |= STATE_CROSSED;
    }
    payload.preload = payload.preload ? entry_value(payload.preload) : "";

    /* Whether it is root there too is for the other side to find. */
    if (payload.state.flags & STATE_ROOT)
        payload.state.flags |= STATE_CROSSED;
    payload.state.flags &= ~(uint32_t)(STATE_ROOT | STATE_FOLLOWS_SSH);
    return payload;
}

struct words payload_own_entries(const struct launch *launch, struct payload *payload,
                                 const struct words *packed)
{
    struct words entries = pack_entries(packed);
    if (packed->count)
        payload->state.flags |= STATE_CROSSED;
    WORDS_ADD(&entries, launch->view.variables[VARIABLE_PLAN].remembered,
              state_entry(shared_arena(), &payload->state), trace_parent_entry());
    return entries;
}

struct words env_without_chain(const struct words *env)
{
    char *const *result = envp_without_chain(shared_arena(), words_vector(env));
    check_arena();
    return words_from(result);
}

const char *payload_without_library(const struct launch *launch, const struct words *packed)
{
    const struct plan *plan = &launch->view.plan;
    struct words lost = {0};
    for (size_t i = 0; i < packed->count; i++)
        words_add(&lost, copy_span(entry_name(packed->at[i])));
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        bool awaits_rank =
            rule->flags & RULE_PRELOAD && launch->decision.next.role == ROLE_LAUNCHER;
        if (!rule_is_pending(rule) && !awaits_rank)
            continue;
        /* This becomes part of a variable, and of a line that others may see: no values. */
        struct rule bare = *rule;
        if (!(rule->flags & RULE_PRELOAD) && rule->kind != ITEM_WRAP)
            bare.text = copy_span(entry_name(rule->text));
        if (lost.count < MAX_RULES_NAMED)
            words_add(&lost, describe_item(&bare));
    }
    return printable(format("only plain variables arrived%s%s", lost.count ? ", and not " : "",
                            words_join(&lost, ", ")));
}
