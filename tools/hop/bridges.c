#include "hop/bridges.h"

#include "common/memory.h"
#include "core/list.h"
#include "core/names.h"
#include "hop/carry.h"

void bridge_cross(struct launch *launch)
{
    switch ((enum bridge)launch->turn.program.bridge) {
    case BRIDGE_SSH:
        bridge_ssh(launch);
        break;
    case BRIDGE_NONE:
        break;
    }
}

static void gather_list_entry(struct cargo *cargo, const struct chain *chain, uint32_t index)
{
    const struct rule *rule = &chain->plan.rules[index];
    const char *text = rule_in_force(rule);
    if (!text || (rule->kind != ITEM_PREPEND && rule->kind != ITEM_APPEND))
        return;
    int32_t place = chain_find(chain, entry_name(text));
    const struct variable *variable = &chain->variables[place];
    if (variable->first_rule > index || variable_is_kept(variable, cargo->state.role == ROLE_RANK))
        return;

    if (place != VARIABLE_PRELOAD)
        words_add(rule->kind == ITEM_PREPEND ? &cargo->prepended : &cargo->appended, text);
    else if (!(rule->flags & RULE_PRELOAD) || cargo->state.role != ROLE_LAUNCHER)
        cargo->preload = list_ensure(shared_arena(), cargo->preload, text,
                                     rule->kind == ITEM_PREPEND ? LIST_FRONT : LIST_BACK);
}

struct cargo cargo_gather(struct launch *launch)
{
    const struct chain *chain = &launch->chain;
    struct cargo cargo = {
        .preload = chain->variables[VARIABLE_PRELOAD].remembered,
        .state = launch->turn.next,
    };
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < chain->count; i++) {
        const struct variable *variable = &chain->variables[i];
        if (variable->remembered && variable_is_kept(variable, cargo.state.role == ROLE_RANK))
            words_add(&cargo.values, variable->remembered);
    }
    for (uint32_t i = 0; i < chain->plan.count; i++)
        gather_list_entry(&cargo, chain, i);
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
              state_entry(shared_arena(), &cargo->state));
    return entries;
}

struct words env_without_chain(const struct words *env)
{
    char *const *result = envp_without_chain(shared_arena(), words_vector(env));
    check_arena();
    return words_from(result);
}
