#include "trace/inquiry.h"

#include "common/memory.h"

#include "trace/values.h"

#include <stdlib.h>

/* What one history of the variable comes to. */
struct account {
    uint32_t findings[MAX_CULPRITS];
    size_t count;
    bool has_arrived;
};

struct search {
    struct inquiry inquiry;
    struct advice *advice;
    struct table keys;    /* of the findings, by their places + 1 */
    struct table stories; /* the same for the accounts */
    struct table values;  /* the same for the holdings */
    struct account *accounts;
    size_t account_count;
};

/* The first value on the way, unless envprop has set another: that is what the user wants. */
static const struct change *wanted_change(const struct visit *visit, uint32_t variable)
{
    const struct change *wanted = NULL;
    for (const struct change *it = latest_change(visit, variable); it;
         it = earlier_change(visit, it)) {
        wanted = it->after ? it : wanted;
        if (it->after && it->by_envprop)
            break;
    }
    return wanted;
}

static uint32_t finding_for(struct search *search, const struct change *change, uint32_t wanted)
{
    struct trace *trace = change->visit->trace;
    struct list_change list =
        list_change_of(trace, change->variable, change->before, change->after);
    uint32_t before = change->before ? change->before : wanted;
    struct finding finding = {
        !value_meaning(trace, change->variable, change->after) ? OUTCOME_LOST
        : change->before && list_is_extended(list)             ? OUTCOME_EXTENDED
                                                               : OUTCOME_CHANGED,
        path_to(hop_of(change)), cause_of(change),
        change->after ? change_text(trace, change->variable, before, change->after) : NULL,
        .names_programs = hop_kind_of(change) == BY_SCRIPT};
    uint32_t number = table_add(
        &search->keys,
        span_of(format("%d %s\n%s\n%s", finding.outcome, finding.path, finding.cause,
                       hop_kind_of(change) == BY_LOGIN && finding.difference ? finding.difference
                                                                             : "")));
    if (number > search->inquiry.finding_count)
        APPEND(search->inquiry.findings, search->inquiry.finding_count, finding);
    struct words *programs = &search->inquiry.findings[number - 1].programs;
    if (!words_have(programs, node_name(trace, change->visit->node)))
        words_add(programs, node_name(trace, change->visit->node));
    return number - 1;
}

static struct account make_account(struct search *search, const struct visit *visit,
                                   const struct receiver *receiver, uint32_t wanted,
                                   struct culprits culprits)
{
    uint32_t variable = search->inquiry.variable;
    struct account account = {.has_arrived = !culprits.count || list_is_extended(list_change_of(
                                                                    visit->trace, variable, wanted,
                                                                    visit->environment[variable]))};
    struct culprits harmful = {0};
    for (size_t i = 0; i < culprits.count; i++) {
        uint32_t number = finding_for(search, culprits.at[i], wanted);
        account.findings[account.count++] = number;
        if (search->inquiry.findings[number].outcome == OUTCOME_EXTENDED)
            continue;
        harmful.at[harmful.count++] = culprits.at[i];
        /* What a script had added for the job is lost too. */
        account.has_arrived &= !list_change_of(visit->trace, variable, culprits.at[i]->before,
                                               visit->environment[variable])
                                    .lost.count;
    }
    if (!account.has_arrived && harmful.count)
        advise(search->advice, visit, receiver, (struct wish){variable, .at_start = wanted, wanted},
               &harmful);
    return account;
}

static const struct account *account_for(struct search *search, const struct visit *visit,
                                         const struct receiver *receiver,
                                         const struct change *wanted)
{
    uint32_t variable = search->inquiry.variable;
    struct culprits culprits = culprits_of(visit, variable, wanted->after, NULL);
    const uint64_t key[] = {latest_change(visit, variable)->story, visit->node->name};
    uint32_t number = table_add(&search->stories, KEY_OF(key));
    if (number > search->account_count) {
        struct account account = make_account(search, visit, receiver, wanted->after, culprits);
        APPEND(search->accounts, search->account_count, account);
    }
    const struct account *account = &search->accounts[number - 1];
    for (size_t i = 0; i < account->count && i < culprits.count; i++)
        numbers_add(&search->inquiry.findings[account->findings[i]].targets,
                    hop_of(culprits.at[i])->node->target);
    return account;
}

static void note_value(struct search *search, const struct visit *visit,
                       const struct receiver *receiver)
{
    struct inquiry *inquiry = &search->inquiry;
    struct holding holding = {.value = visit->environment[inquiry->variable]};
    uint32_t number = table_add(&search->values, KEY_OF(holding.value));
    if (number > inquiry->holding_count)
        APPEND(inquiry->holdings, inquiry->holding_count, holding);
    members_add_receiver(&inquiry->holdings[number - 1].members, receiver);
}

static void follow(const struct visit *visit, const struct receiver *receiver, void *context)
{
    struct search *search = context;
    struct inquiry *inquiry = &search->inquiry;
    bool counts = visit->node == receiver->application;

    inquiry->receiver_count += counts;
    const struct change *wanted = wanted_change(visit, inquiry->variable);
    const struct account *account =
        wanted && visit->is_rooted ? account_for(search, visit, receiver, wanted) : NULL;
    for (size_t i = 0; account && i < account->count; i++) {
        struct finding *finding = &inquiry->findings[account->findings[i]];
        members_add_receiver(counts ? &finding->members : &finding->inside, receiver);
    }
    if (!counts)
        return;
    if (!receiver->is_unknown && visit->environment[inquiry->variable])
        note_value(search, visit, receiver);
    inquiry->comes_from_above |=
        wanted && (wanted->by_envprop || !change_is_below(visit, wanted, receiver->launcher));
    if (account && !account->has_arrived)
        return;
    if (visit->trace->is_snapshot)
        members_add_receiver(visit->environment[inquiry->variable] ? &inquiry->reached
                                                                   : &inquiry->never_set,
                             receiver);
    else if (receiver->is_unknown || !visit->is_rooted)
        unknowns_add(&inquiry->unknowns, visit, receiver);
    else
        members_add_receiver(account ? &inquiry->reached : &inquiry->never_set, receiver);
}

static void note_start_and_ssh(const struct visit *visit, void *inherited)
{
    (void)inherited;
    struct inquiry *inquiry = visit->context;
    const struct node *node = visit->node;
    if (!visit->parent && visit->is_rooted)
        inquiry->was_set_at_start |= node_has_fact(node, TAG_SET, inquiry->variable);
    if (node->target && !node->first_child && !node->end && node->role != ROLE_LAUNCHER &&
        latest_change(visit, inquiry->variable) &&
        !node_has_fact(node, TAG_CARRIED, inquiry->variable))
        numbers_add(&inquiry->bare_targets, node->target);
}

static int lower_rank_first(const void *left, const void *right)
{
    const struct numbers *first = &((const struct holding *)left)->members.ranks,
                         *second = &((const struct holding *)right)->members.ranks;
    return first->count && second->count ? (*first->at > *second->at) - (*first->at < *second->at)
                                         : 0;
}

struct inquiry inquire(struct trace *trace, uint32_t variable, struct advice *advice)
{
    struct search search = {.inquiry.variable = variable, .advice = advice};
    trace_walk(trace, note_start_and_ssh, &search.inquiry, "", 0);
    walk_receivers(trace, follow, &search);
    if (search.inquiry.holding_count)
        qsort(search.inquiry.holdings, search.inquiry.holding_count, sizeof(struct holding),
              lower_rank_first);
    if (search.inquiry.bare_targets.count)
        advise_keeping(advice, variable_text(trace, variable));
    return search.inquiry;
}
