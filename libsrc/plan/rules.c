#include "plan/rules.h"

#include "plan/rankset.h"

/* Each adds to the ones before it. */
enum selection {
    SELECTED,
    NUMBER_UNKNOWN,
    EXCLUDED,
};

static enum selection select_by(const struct rule *selector, const struct decision *at)
{
    if (selector->kind == ITEM_PROGRAM) {
        struct span glob;
        for (const char *rest = selector->text; text_next_word(&rest, PROGRAM_SEPARATOR, &glob);)
            if (glob_match(glob, span_of(at->name)))
                return SELECTED;
        return EXCLUDED;
    }
    struct identity identity = at->next.identity;
    int32_t number = selector->kind == ITEM_RANKS ? identity.rank : identity.local_rank;
    if (at->next.role != ROLE_RANK)
        return EXCLUDED;
    if (text_equal(selector->text, "all") || rank_set_has(selector->text, number))
        return SELECTED;
    return number < 0 ? NUMBER_UNKNOWN : EXCLUDED;
}

static enum selection selection_of(const struct plan *plan, const struct rule *rule,
                                   const struct decision *at)
{
    enum selection worst = SELECTED;
    FOR_EACH_SELECTOR(it, plan, rule) {
        enum selection selection = select_by(it, at);
        worst = selection > worst ? selection : worst;
    }
    return worst;
}

static bool scope_begins(const struct plan *plan, const struct rule *rule,
                         const struct decision *at)
{
    if (rule->scope == SCOPE_PROGRAM || (at->is_command && rule >= plan->rules + plan->newest))
        return true;
    if (at->resumes_rank && rule->kind == ITEM_WRAP)
        return false;
    return rule->scope != SCOPE_JOB &&
           (at->starts_rank || (rule->scope == SCOPE_HOST && at->has_crossed));
}

static bool scope_ends(const struct plan *plan, const struct rule *rule, const struct decision *at)
{
    bool is_outside_rank = at->next.role != ROLE_RANK;
    if (rule->scope == SCOPE_HOST)
        return at->starts_rank || (at->is_far_side && is_outside_rank);
    if (rule->flags & RULE_IN_RANK && (at->starts_rank || is_outside_rank))
        return true;
    /* Each selected program gets the rule anew, but not twice for being started by its wrapper. */
    if (rule->scope != SCOPE_PROGRAM || rule->kind == ITEM_WRAP || at->is_far_side)
        return false;
    return at->next.wrapped != state_hash(at->name) && selection_of(plan, rule, at) == SELECTED;
}

struct verdict rule_verdict(const struct plan *plan, const struct rule *rule,
                            const struct decision *at)
{
    struct verdict verdict = {0};
    if (rule->applied) {
        bool is_launcher = at->next.role == ROLE_LAUNCHER ||
                           (launcher_is_transport(at->launcher) && !at->is_far_side);
        verdict.is_withheld = !rule->is_overridden && rule->flags & RULE_PRELOAD && is_launcher;
        verdict.holds = !rule->is_overridden && !verdict.is_withheld;
        verdict.ends = scope_ends(plan, rule, at);
    }
    /* What the job has to have is enforced everywhere, and applied where it is new. */
    bool is_open = !rule->applied || verdict.ends || rule->scope == SCOPE_JOB;
    if (!is_open || !kind_is_rule(rule->kind) || rule->flags & RULE_OBSERVED ||
        !scope_begins(plan, rule, at))
        return verdict;

    enum selection selection = selection_of(plan, rule, at);
    verdict.lacks_number = selection == NUMBER_UNKNOWN;
    if (rule->flags & RULE_IN_RANK && at->next.role != ROLE_RANK)
        verdict.lacks_rank = selection == SELECTED && rule->scope == SCOPE_PROGRAM &&
                             at->launcher->kind != PROGRAM_LAUNCHER;
    else
        verdict.is_due = selection == SELECTED;
    return verdict;
}

bool rules_need_helper(const struct plan *plan, const struct decision *at)
{
    if (at->launcher->kind == PROGRAM_RUNNER)
        return false;
    if (at->launcher->bridge || at->has_crossed || (at->starts_rank && plan->verbose))
        return true;
    FOR_EACH_RULE(rule, plan) {
        struct verdict verdict = rule_verdict(plan, rule, at);
        /* The helper also tells of what will not reach a rank. */
        if (verdict.ends || verdict.is_due || verdict.lacks_number || verdict.lacks_rank ||
            ((at->starts_rank || at->may_lose_ranks) &&
             rule->flags & (RULE_IN_RANK | RULE_PRELOAD)))
            return true;
    }
    return false;
}
