#include "hop/cargo.h"

#include "common/describe.h"
#include "common/message.h"
#include "core/list.h"
#include "core/names.h"
#include "hop/carry.h"
#include "hop/rules.h"
#include "hop/trace.h"

enum {
    MAX_RULES_NAMED = 20
};

void launch_leave_for_job(struct launch *launch)
{
    state_leave_rank(&launch->turn.next, ROLE_JOB);
    launch->turn.next.flags |= STATE_NOT_A_RANK;
    launch->turn.next.expected = 0;
    rules_retract_for_crossing(launch);
}

void launch_take_cargo(struct launch *launch, const struct cargo *cargo, const struct words *own)
{
    for (size_t i = 0; i < own->count; i++)
        env_put(&launch->env, own->at[i]);
    launch->turn.next = cargo->state;
}

static void gather_list_entry(struct cargo *cargo, const struct chain *chain, uint32_t index)
{
    const struct rule *rule = &chain->plan.rules[index];
    const char *text = rule_in_force(rule);
    if (!text || !rule_adds_to_list(rule))
        return;
    int32_t place = chain_find(chain, entry_name(text));
    const struct variable *variable = &chain->variables[place];
    if (variable->first_rule > index || variable_is_kept(variable, cargo->state.role == ROLE_RANK))
        return;

    if (place != VARIABLE_PRELOAD)
        words_add(rule->kind == ITEM_PREPEND ? &cargo->prepended : &cargo->appended, text);
    else if (!(rule->flags & RULE_PRELOAD) || cargo->state.role != ROLE_LAUNCHER)
        cargo->preload = list_ensure(shared_arena(), cargo->preload, text, list_place_of(rule));
}

struct cargo cargo_gather(struct launch *launch)
{
    rules_retract_for_crossing(launch);
    const struct chain *chain = &launch->chain;
    struct cargo cargo = {
        .preload = chain->plan.observes ? NULL : chain->variables[VARIABLE_PRELOAD].remembered,
        .state = launch->turn.next,
    };
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < chain->count; i++) {
        const struct variable *variable = &chain->variables[i];
        if (variable->remembered && variable_is_kept(variable, cargo.state.role == ROLE_RANK))
            words_add(&cargo.values, variable->remembered);
    }
    for (size_t i = 0; i < cargo.values.count; i++)
        trace_note(TAG_CARRIED, copy_span(entry_name(cargo.values.at[i])));
    for (uint32_t i = 0; i < chain->plan.count; i++) {
        gather_list_entry(&cargo, chain, i);
        if (rule_is_per_host(&chain->plan.rules[i]) && !chain->plan.rules[i].fired)
            cargo.state.flags |= STATE_CROSSED;
    }
    cargo.preload = cargo.preload ? entry_value(cargo.preload) : "";

    /* Whether it is root there too is for the other side to find. */
    if (cargo.state.flags & STATE_ROOT)
        cargo.state.flags |= STATE_CROSSED;
    cargo.state.flags &= ~(uint32_t)(STATE_ROOT | STATE_FOLLOWS_SSH);
    return cargo;
}

struct words cargo_own_entries(const struct launch *launch, struct cargo *cargo,
                               const struct words *carried)
{
    struct words entries = carry_pack(carried);
    if (carried->count)
        cargo->state.flags |= STATE_CROSSED;
    WORDS_ADD(&entries, launch->chain.variables[VARIABLE_PLAN].remembered,
              state_entry(shared_arena(), &cargo->state), trace_link_entry());
    return entries;
}

struct words env_without_chain(const struct words *env)
{
    char *const *result = envp_without_chain(shared_arena(), words_vector(env));
    check_arena();
    return words_from(result);
}

const char *cargo_without_library(const struct launch *launch, const struct words *carried)
{
    const struct plan *plan = &launch->chain.plan;
    struct words lost = {0};
    for (size_t i = 0; i < carried->count; i++)
        words_add(&lost, copy_span(entry_name(carried->at[i])));
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        bool awaits_rank = rule->flags & RULE_PRELOAD && launch->turn.next.role == ROLE_LAUNCHER;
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
