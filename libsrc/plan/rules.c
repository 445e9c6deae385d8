#include "plan/rules.h"

#include "base/hostlist.h"
#include "base/proc.h"
#include "plan/rankset.h"

/* Each adds to the ones before it. */
enum selection {
    SELECTED,
    NUMBER_UNKNOWN,
    EXCLUDED,
};

static bool has_host(const struct rule *selector, const struct decision *at)
{
    char full[HOST_NAME_SIZE], brief[HOST_NAME_SIZE];
    if (at->host)
        return host_list_has(selector->text, span_of(at->host));
    full_host_name(full);
    short_host_name(brief);
    struct span pattern;
    for (const char *rest = selector->text; host_list_next(&rest, &pattern);)
        if (host_matches(pattern, span_of(glob_match(span_of("*.*"), pattern) ? full : brief)))
            return true;
    return false;
}

static enum selection select_by(const struct rule *selector, const struct decision *at)
{
    if (selector->kind == ITEM_PROGRAM_ONLY && at->is_shell)
        return EXCLUDED;
    if (selector->kind == ITEM_PROGRAM || selector->kind == ITEM_PROGRAM_ONLY)
        return selector_has_name(selector, at->name) ? SELECTED : EXCLUDED;
    if (selector->kind == ITEM_LINKED)
        return at->linked >> selector->linked_place & 1 ? SELECTED : EXCLUDED;
    if (selector->kind == ITEM_ON)
        return has_host(selector, at) ? SELECTED : EXCLUDED;
    struct identity identity = at->next.identity;
    int32_t number = selector->kind == ITEM_RANKS ? identity.rank : identity.local_rank,
            size = selector->kind == ITEM_RANKS ? identity.size : identity.local_size;
    if (at->next.role != ROLE_RANK)
        return EXCLUDED;
    if (text_equal(selector->text, "all") || rank_set_has(selector->text, number, size))
        return SELECTED;
    return number < 0 || (size < 0 && rank_set_needs_size(selector->text)) ? NUMBER_UNKNOWN
                                                                           : EXCLUDED;
}

/* mpiexec lays its own environment over that of every rank, on whichever host. */
static bool would_be_forwarded(const struct rule *rule, const struct decision *at)
{
    return rule->is_on_hosts && rule->scope == SCOPE_HOST &&
           at->launcher->kind == PROGRAM_LAUNCHER && !is_daemon(at->name);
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
    if (would_be_forwarded(rule, at))
        return false;
    if ((rule->scope == SCOPE_PROGRAM && *at->name) ||
        (at->is_command && rule >= plan->rules + plan->newest))
        return true;
    if (at->resumes_rank && kind_has_words(rule->kind))
        return false;
    return rule->scope != SCOPE_JOB &&
           (at->starts_rank || (rule->scope == SCOPE_HOST && (at->has_crossed || at->enters_job)));
}

static bool scope_ends(const struct plan *plan, const struct rule *rule, const struct decision *at)
{
    bool is_outside_rank = at->next.role != ROLE_RANK;
    if (rule->scope == SCOPE_HOST)
        return at->starts_rank || (at->enters_job && rule->flags & RULE_TEMPLATE) ||
               would_be_forwarded(rule, at) ||
               (at->is_far_side &&
                (is_outside_rank || rule->is_on_hosts || rule->kind == ITEM_LIMIT));
    if (rule->flags & RULE_IN_RANK && (at->starts_rank || is_outside_rank))
        return true;
    /* A shell runs beyond most bridges. */
    if (rule->spares_shells && !kind_has_words(rule->kind) && at->next.role != ROLE_LAUNCHER &&
        (at->is_shell || at->is_far_side))
        return true;
    /* An entry that harms ssh itself may be needed beyond it. */
    if (rule->kind == ITEM_REMOVE && rule->scope == SCOPE_PROGRAM && at->is_far_side &&
        launcher_is_transport(at->launcher) && selection_of(plan, rule, at) == SELECTED)
        return true;
    /* Each selected program gets the rule anew, but not twice for being started by its wrapper. */
    if (rule->scope != SCOPE_PROGRAM || kind_has_words(rule->kind) || at->is_far_side)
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
        verdict.is_withheld =
            !rule->is_overridden && rule->flags & RULE_PRELOAD && (is_launcher || at->is_wrapper);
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
    if (at->launcher->bridge || at->has_crossed ||
        (at->starts_rank && (plan->verbose || plan->launch_folder)))
        return true;
    FOR_EACH_RULE(rule, plan) {
        struct verdict verdict = rule_verdict(plan, rule, at);
        if (rule->kind == ITEM_UNSET_INHERITED && at->enters_job)
            return true;
        /* The helper also tells of what will not reach a rank. */
        if (verdict.ends || verdict.is_due || verdict.lacks_number || verdict.lacks_rank ||
            (rule->spares_shells && rule->applied && at->next.role != ROLE_LAUNCHER) ||
            ((at->starts_rank || at->may_lose_ranks) &&
             rule->flags & (RULE_IN_RANK | RULE_PRELOAD)))
            return true;
    }
    return false;
}

bool rule_waits(const struct rule *rule, enum role role)
{
    return kind_is_rule(rule->kind) && rule->scope != SCOPE_JOB && !rule->applied &&
           !(rule->scope == SCOPE_RANK && role == ROLE_RANK);
}
