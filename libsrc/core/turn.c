#include "core/turn.h"

#include "core/list.h"

bool disables(const char *value)
{
    return value && *value && !text_equal(value, "0");
}

static void enter_launcher(struct turn *turn, const uint32_t marks[FAMILY_COUNT])
{
    state_leave_rank(&turn->next, ROLE_LAUNCHER);
    turn->next.expected = turn->program.families;
    for (int family = 0; family < FAMILY_COUNT; family++) {
        uint32_t own = turn->program.families & FAMILY_BIT(family);
        if (marks[family])
            turn->dropped_markers |= own & FAMILIES_WITH_REPEATING_MARKS;
        if (own)
            turn->next.marks[family] = turn->dropped_markers & own ? 0 : marks[family];
    }
}

static void start_rank(const struct chain *chain, struct turn *turn, uint32_t changed,
                       char *const envp[])
{
    /* A launcher may forward stale variables of another along with its own. */
    uint32_t expected = changed & (turn->next.expected | FAMILY_BIT(FAMILY_CUSTOM));
    int family = families_innermost(expected ? expected : changed);
    turn->starts_rank = true;
    turn->next.role = ROLE_RANK;
    turn->next.expected = 0;
    turn->next.identity = family_identify(&chain->plan, family, envp);
}

struct turn turn_decide(const struct chain *chain, const char *name, char *const envp[])
{
    struct turn turn = {name, program_named(&chain->plan, name), .next = chain->state};
    struct state *next = &turn.next;
    next->settled_path = next->settled_pid = 0;
    next->process_name = NULL;
    if (turn.program.kind == PROGRAM_RUNNER) {
        turn.below_rank = next->role == ROLE_RANK;
        return turn;
    }

    uint32_t marks[FAMILY_COUNT], changed = 0;
    families_mark(&chain->plan, envp, marks);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        /* A mark that env -i takes away is remembered, so that its return starts no new rank. */
        if (marks[family] && marks[family] != next->marks[family]) {
            changed |= FAMILY_BIT(family);
            next->marks[family] = marks[family];
        }
    }
    if (turn.program.kind == PROGRAM_LAUNCHER)
        enter_launcher(&turn, marks);
    else if (changed && !(next->flags & STATE_NOT_A_RANK))
        start_rank(chain, &turn, changed, envp);

    next->flags &= ~(uint32_t)(STATE_CROSSED | STATE_NOT_A_RANK);
    if (turn.program.kind == PROGRAM_SSH_FAN_OUT)
        next->flags |= STATE_FOLLOWS_SSH;
    turn.below_rank = next->role == ROLE_RANK && !turn.starts_rank;
    return turn;
}

bool turn_selects(const struct plan *plan, const struct turn *turn, const struct rule *rule)
{
    if (!(rule->flags & RULE_IN_PROGRAM))
        return false;
    if (rule->fired && (rule->kind == ITEM_WRAP || !(rule->flags & RULE_PER_PROCESS)))
        return false;
    return rule_selects_program(plan, rule, turn->name);
}

bool turn_needs_helper(const struct chain *chain, const struct turn *turn)
{
    const struct plan *plan = &chain->plan;
    if (turn->program.kind == PROGRAM_RUNNER)
        return false;
    if (turn->program.bridge || chain->state.flags & STATE_CROSSED ||
        (turn->starts_rank && plan->verbose))
        return true;
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        /* The helper also tells when a rank cannot load a preload. */
        if (turn->starts_rank && rule->flags & (RULE_TEMPLATE | RULE_IN_RANK | RULE_PRELOAD))
            return true;
        if (turn->program.kind == PROGRAM_LAUNCHER && rule->fired && rule->flags & RULE_IN_RANK)
            return true;
        if (turn_selects(plan, turn, rule))
            return true;
    }
    return false;
}

void turn_enforce(const struct turn *turn, struct edit *edit, const struct rule *rule)
{
    const char *text = rule_in_force(rule);
    if (!text || rule->kind == ITEM_KEEP || rule->kind == ITEM_UNSET || !rule_names_variable(rule))
        return;
    const char **slot = edit_slot(edit, rule->text);
    if (edit->chain->variables[slot - edit->entries].first_rule > rule - edit->chain->plan.rules)
        return;

    if (rule->kind == ITEM_SET || rule->kind == ITEM_DEFAULT) {
        /* Once the helper has fired one, it is merely kept. */
        if (!rule->fired && (!*slot || (rule->kind == ITEM_SET && !turn->below_rank)))
            *slot = text;
    } else if (rule->flags & RULE_PRELOAD &&
               (turn->next.role == ROLE_LAUNCHER || program_is_transport(turn->program))) {
        *slot = list_remove(edit->arena, *slot, text);
    } else {
        *slot = list_ensure(edit->arena, *slot, text, list_place_of(rule));
    }
}

void turn_enforce_all(const struct turn *turn, struct edit *edit)
{
    const struct plan *plan = &edit->chain->plan;
    for (uint32_t i = 0; i < plan->count; i++)
        turn_enforce(turn, edit, &plan->rules[i]);
}

void turn_conclude(const struct turn *turn, struct edit *edit)
{
    edit->dropped_markers = turn->dropped_markers;
    edit_set_state(edit, &turn->next);
}
