#include "trace/inquiry.h"

#include "common/memory.h"
#include "trace/style.h"

struct search {
    struct inquiry inquiry;
    uint32_t variable;
    struct table keys; /* of the findings, by their places + 1 */
};

struct trail {
    uint32_t wanted; /* the hash of the first value on the way here */
    uint32_t finding;
    const struct node *receiver;
    const struct node *last; /* the receiver's last program */
};

static uint32_t finding_for(struct search *search, struct finding finding)
{
    const struct blame *blame = &finding.blame;
    const char *key = blame->path ? format("%d %u %s\n%s", finding.outcome, finding.earlier,
                                           blame->path, blame->cause)
                                  : format("%d", finding.outcome);
    uint32_t number = table_add(&search->keys, span_of(key));
    if (number > search->inquiry.finding_count)
        APPEND(search->inquiry.findings, search->inquiry.finding_count, finding);
    return number - 1;
}

static void follow_change(const struct visit *visit, const struct change *change,
                          struct trail *trail)
{
    struct search *search = visit->context;
    /* What envprop sets is what the user wants. */
    if (change->after && (!trail->wanted || change->by_envprop))
        trail->wanted = change->after;
    if (change->after && change->after == trail->wanted) {
        trail->finding = OUTCOME_REACHED;
        return;
    }

    const char *name = search->inquiry.name;
    const char *wanted = trace_value(visit->trace, change->variable, trail->wanted);
    const char *got = trace_value(visit->trace, change->variable, change->after);
    struct finding finding = {
        .outcome = change->after ? OUTCOME_CHANGED : OUTCOME_LOST,
        .blame = blame_for(visit, change),
        .difference = wanted && got ? difference_text(name, wanted, got) : NULL,
        .earlier = trail->finding > OUTCOME_REACHED ? trail->finding : 0,
    };
    if (wanted && got && list_is_extended(name, wanted, got)) {
        finding.outcome = OUTCOME_EXTENDED;
        finding.blame.remedy = REMEDY_NONE;
    }
    trail->finding = finding_for(search, finding);

    struct finding *found = &search->inquiry.findings[trail->finding];
    const char *program = trace_text(visit->trace, visit->node->name);
    if (!words_have(&found->programs, program))
        words_add(&found->programs, program);
    numbers_add(&found->targets, visit->parent ? visit->parent->node->target : 0);
}

/* A loss that envprop undoes in the same hop is none. */
static void follow_changes(const struct visit *visit, struct trail *trail)
{
    struct search *search = visit->context;
    const struct change *first = NULL, *last = NULL;
    for (size_t i = 0; i < visit->change_count; i++) {
        if (visit->changes[i].variable != search->variable)
            continue;
        last = &visit->changes[i];
        first = first ? first : last;
    }
    if (first && !visit->parent && !first->by_envprop) {
        search->inquiry.was_set_at_start = true;
        follow_change(visit, first, trail);
        first = first == last ? NULL : last;
    }
    if (first && first->before != last->after)
        follow_change(visit, last, trail);
}

static bool is_receiver(const struct inquiry *inquiry, const struct visit *visit)
{
    if (inquiry->receiver == RECEIVER_RANK)
        return node_starts_rank(visit->node);
    if (inquiry->receiver == RECEIVER_REMOTE)
        return visit->parent && visit->parent->node->bridge && visit->node->kind == RECORD_NEW;
    return !visit->parent;
}

static void add_receiver(struct inquiry *inquiry, const struct trail *trail, bool is_last_program)
{
    int32_t rank = trail->receiver->identity.rank;
    uint32_t host = trail->receiver->host;
    struct finding *finding = &inquiry->findings[trail->finding];
    inquiry->receiver_count += is_last_program;
    if (is_last_program && finding->outcome <= OUTCOME_EXTENDED)
        members_add(&inquiry->findings[finding->outcome ? OUTCOME_REACHED : 0].members, rank, host);
    for (; finding->outcome > OUTCOME_REACHED; finding = &inquiry->findings[finding->earlier])
        members_add(is_last_program ? &finding->members : &finding->inside, rank, host);
}

static bool is_bare_ssh(const struct node *node, uint32_t variable)
{
    return node->target && !node->first_child && node->role != ROLE_LAUNCHER &&
           !node_has_fact(node, TAG_CARRIED, variable);
}

static void follow_node(const struct visit *visit, void *inherited)
{
    struct search *search = visit->context;
    struct inquiry *inquiry = &search->inquiry;
    struct trail *trail = inherited;
    const struct node *node = visit->node;
    follow_changes(visit, trail);
    if (trail->wanted && !node->end && is_bare_ssh(node, search->variable))
        numbers_add(&inquiry->bare_targets, node->target);

    if (inquiry->receiver == RECEIVER_RANK && node->program_kind == PROGRAM_LAUNCHER)
        trail->receiver = NULL;
    if (is_receiver(inquiry, visit)) {
        trail->receiver = node;
        trail->last = node_last_program(visit->trace, node);
    }
    if (trail->receiver)
        add_receiver(inquiry, trail, node == trail->last);
}

static enum receiver receiver_in(const struct trace *trace)
{
    if (trace_has_ranks(trace))
        return RECEIVER_RANK;
    for (const struct node *it = trace->nodes + 1; it < trace->nodes + trace->node_count; it++)
        if (it->kind == RECORD_NEW && trace->nodes[it->parent].bridge)
            return RECEIVER_REMOTE;
    return RECEIVER_COMMAND;
}

struct inquiry inquire(struct trace *trace, const char *name)
{
    struct search search = {
        .inquiry = {.name = name, .receiver = receiver_in(trace)},
        .variable = table_find(&trace->variables, span_of(name)),
    };
    finding_for(&search, (struct finding){.outcome = OUTCOME_NEVER_SET});
    finding_for(&search, (struct finding){.outcome = OUTCOME_REACHED});
    trace_walk(trace, follow_node, &search, &(struct trail){0}, sizeof(struct trail));
    return search.inquiry;
}
