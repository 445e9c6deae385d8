#include "plan/decision.h"

#include "plan/ranks.h"

bool disables(const char *value)
{
    return value && *value && !text_equal(value, "0");
}

/* Outer rank 0 may start inner rank 0, so a marker that can repeat is taken away. */
static void enter_launcher(const struct plan *plan, struct decision *decision,
                           const uint32_t marks[])
{
    struct state *next = &decision->next;
    state_leave_rank(next, ROLE_LAUNCHER);
    next->expected = launcher_families(decision->launcher);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        if (!(next->expected & FAMILY_BIT(family)))
            continue;
        bool is_dropped = marks[family] && family_variables(plan, family).repeats;
        decision->dropped_markers |= (uint32_t)is_dropped << family;
        next->marks[family] = is_dropped ? 0 : marks[family];
    }
}

static void start_rank(const struct plan *plan, struct decision *decision, uint32_t changed,
                       char *const envp[])
{
    /* A launcher may forward stale variables of another along with its own. */
    uint32_t expected = changed & (decision->next.expected | FAMILY_BIT(FAMILY_CUSTOM));
    decision->starts_rank = true;
    decision->next.role = ROLE_RANK;
    decision->next.expected = 0;
    decision->next.identity = families_identify(plan, expected ? expected : changed, envp);
}

struct decision decide(const struct view *view, const char *name, char *const envp[])
{
    const struct plan *plan = &view->plan;
    struct decision decision = {name, launcher_named(name), .next = view->state};
    struct state *next = &decision.next;
    if (!decision.launcher->kind && plan_lists(plan, ITEM_LAUNCHER, name))
        decision.launcher = &named_launcher;
    next->prepared_path = next->prepared_pid = 0;
    next->process_name = NULL;
    decision.below_rank = next->role == ROLE_RANK;
    if (decision.launcher->kind == PROGRAM_RUNNER)
        return decision;

    uint32_t marks[FAMILY_COUNT], changed = 0;
    families_mark(plan, envp, marks);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        /* A mark that env -i takes away is remembered, so that its return starts no new rank. */
        if (marks[family] && marks[family] != next->marks[family]) {
            changed |= FAMILY_BIT(family);
            next->marks[family] = marks[family];
        }
    }
    if (decision.launcher->kind == PROGRAM_LAUNCHER)
        enter_launcher(plan, &decision, marks);
    else if (changed && !(next->flags & STATE_NOT_A_RANK))
        start_rank(plan, &decision, changed, envp);

    decision.has_crossed = next->flags & STATE_CROSSED;
    next->flags &= ~(uint32_t)(STATE_CROSSED | STATE_NOT_A_RANK);
    if (decision.launcher->kind == PROGRAM_SSH_FAN_OUT)
        next->flags |= STATE_FOLLOWS_SSH;
    decision.below_rank = next->role == ROLE_RANK && !decision.starts_rank;
    return decision;
}
