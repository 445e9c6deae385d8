#include "plan/decision.h"

#include "base/list.h"

bool disables(const char *value)
{
    return value && *value && !text_equal(value, "0");
}

static void enter_launcher(struct decision *decision, const uint32_t marks[FAMILY_COUNT])
{
    state_leave_rank(&decision->next, ROLE_LAUNCHER);
    decision->next.expected = decision->program.families;
    for (int family = 0; family < FAMILY_COUNT; family++) {
        uint32_t own = decision->program.families & FAMILY_BIT(family);
        if (marks[family])
            decision->dropped_markers |= own & FAMILIES_WITH_REPEATING_MARKS;
        if (own)
            decision->next.marks[family] = decision->dropped_markers & own ? 0 : marks[family];
    }
}

static void start_rank(const struct view *view, struct decision *decision, uint32_t changed,
                       char *const envp[])
{
    /* A launcher may forward stale variables of another along with its own. */
    uint32_t expected = changed & (decision->next.expected | FAMILY_BIT(FAMILY_CUSTOM));
    int family = families_innermost(expected ? expected : changed);
    decision->starts_rank = true;
    decision->next.role = ROLE_RANK;
    decision->next.expected = 0;
    decision->next.identity = family_identify(&view->plan, family, envp);
}

struct decision decide(const struct view *view, const char *name, char *const envp[])
{
    struct decision decision = {name, program_named(&view->plan, name), .next = view->state};
    struct state *next = &decision.next;
    next->prepared_path = next->prepared_pid = 0;
    next->process_name = NULL;
    if (decision.program.kind == PROGRAM_RUNNER) {
        decision.below_rank = next->role == ROLE_RANK;
        return decision;
    }

    uint32_t marks[FAMILY_COUNT], changed = 0;
    families_mark(&view->plan, envp, marks);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        /* A mark that env -i takes away is remembered, so that its return starts no new rank. */
        if (marks[family] && marks[family] != next->marks[family]) {
            changed |= FAMILY_BIT(family);
            next->marks[family] = marks[family];
        }
    }
    if (decision.program.kind == PROGRAM_LAUNCHER)
        enter_launcher(&decision, marks);
    else if (changed && !(next->flags & STATE_NOT_A_RANK))
        start_rank(view, &decision, changed, envp);

    next->flags &= ~(uint32_t)(STATE_CROSSED | STATE_NOT_A_RANK);
    if (decision.program.kind == PROGRAM_SSH_FAN_OUT)
        next->flags |= STATE_FOLLOWS_SSH;
    decision.below_rank = next->role == ROLE_RANK && !decision.starts_rank;
    return decision;
}

bool decision_selects(const struct plan *plan, const struct decision *decision,
                      const struct rule *rule)
{
    if (!(rule->flags & RULE_IN_PROGRAM))
        return false;
    if (rule->applied && (rule->kind == ITEM_WRAP || !(rule->flags & RULE_PER_PROCESS)))
        return false;
    return rule_selects_program(plan, rule, decision->name);
}

bool decision_needs_helper(const struct view *view, const struct decision *decision)
{
    const struct plan *plan = &view->plan;
    if (decision->program.kind == PROGRAM_RUNNER)
        return false;
    if (decision->program.bridge || view->state.flags & STATE_CROSSED ||
        (decision->starts_rank && plan->verbose))
        return true;
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        /* The helper also tells when a rank cannot load a preload. */
        if (decision->starts_rank && rule->flags & (RULE_TEMPLATE | RULE_IN_RANK | RULE_PRELOAD))
            return true;
        if (decision->program.kind == PROGRAM_LAUNCHER && rule->applied &&
            rule->flags & RULE_IN_RANK)
            return true;
        if (decision_selects(plan, decision, rule))
            return true;
    }
    return false;
}

void decision_enforce(const struct decision *decision, struct edit *edit, const struct rule *rule)
{
    const char *text = rule_in_force(rule);
    if (!text || rule->kind == ITEM_KEEP || rule->kind == ITEM_UNSET || !rule_names_variable(rule))
        return;
    const char **slot = edit_slot(edit, rule->text);
    if (edit->view->variables[slot - edit->entries].first_rule > rule - edit->view->plan.rules)
        return;

    if (rule->kind == ITEM_SET || rule->kind == ITEM_DEFAULT) {
        /* Once the helper has fired one, it is merely kept. */
        if (!rule->applied && (!*slot || (rule->kind == ITEM_SET && !decision->below_rank)))
            *slot = text;
    } else if (rule->flags & RULE_PRELOAD &&
               (decision->next.role == ROLE_LAUNCHER || program_is_transport(decision->program))) {
        *slot = list_remove(edit->arena, *slot, text);
    } else {
        *slot = list_ensure(edit->arena, *slot, text, list_place_of(rule));
    }
}

void decision_enforce_all(const struct decision *decision, struct edit *edit)
{
    const struct plan *plan = &edit->view->plan;
    for (uint32_t i = 0; i < plan->count; i++)
        decision_enforce(decision, edit, &plan->rules[i]);
}

void decision_conclude(const struct decision *decision, struct edit *edit)
{
    edit->dropped_markers = decision->dropped_markers;
    edit_set_state(edit, &decision->next);
}
