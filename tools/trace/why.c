#include "trace/why.h"

#include "common/message.h"
#include "trace/blame.h"
#include "trace/census.h"
#include "trace/members.h"
#include "trace/style.h"

/* Worse ones later: a rank's outcome is the worst among its processes. */
enum outcome {
    OUTCOME_NEVER_SET,
    OUTCOME_REACHED,
    OUTCOME_CHANGED,
    OUTCOME_LOST,
};

struct finding {
    enum outcome outcome;
    struct blame blame;
    const char *difference;
    struct members members;
    struct numbers targets;
};

/* A rank; or where there is none, a program beyond a bridge; or else the command. */
struct receiver {
    const struct node *node;
    uint32_t finding, target;
};

struct inquiry {
    const char *name;
    uint32_t variable;
    bool has_ranks, has_crossings, was_set_at_start;
    struct table keys;
    struct finding *findings; /* by their keys' numbers - 1 */
    size_t finding_count;
    struct receiver *receivers;
    size_t receiver_count;
};

struct trail {
    uint32_t wanted; /* the hash of the first value on the way here */
    uint32_t finding, target;
    size_t receiver; /* its place + 1 */
};

static uint32_t finding_for(struct inquiry *inquiry, struct finding finding)
{
    const struct blame *blame = &finding.blame;
    const char *key = blame->path ? format("%d %s\n%s", finding.outcome, blame->path, blame->cause)
                                  : format("%d", finding.outcome);
    uint32_t number = table_add(&inquiry->keys, span_of(key));
    if (number > inquiry->finding_count)
        APPEND(inquiry->findings, inquiry->finding_count, finding);
    return number - 1;
}

static void follow_change(const struct visit *visit, const struct change *change,
                          struct trail *trail)
{
    struct inquiry *inquiry = visit->context;
    enum outcome before = inquiry->findings[trail->finding].outcome;
    /* What envprop sets is what the user wants. */
    if (change->after && (!trail->wanted || change->by_envprop || !visit->parent))
        trail->wanted = change->after;
    inquiry->was_set_at_start |= !visit->parent && change->after;

    struct finding finding = {.outcome = change->after == trail->wanted ? OUTCOME_REACHED
                                         : change->after                ? OUTCOME_CHANGED
                                                                        : OUTCOME_LOST};
    if (finding.outcome == before)
        return;
    if (finding.outcome == OUTCOME_LOST && !visit->parent) {
        *trail = (struct trail){0};
        return;
    }
    if (finding.outcome != OUTCOME_REACHED) {
        const char *wanted = trace_value(visit->trace, change->variable, trail->wanted);
        const char *got = trace_value(visit->trace, change->variable, change->after);
        finding.blame = blame_for(visit, change);
        finding.difference = wanted && got ? difference_text(inquiry->name, wanted, got) : NULL;
        trail->target = visit->parent->node->target;
    }
    trail->finding = finding_for(inquiry, finding);
}

static bool is_receiver(const struct inquiry *inquiry, const struct visit *visit)
{
    if (inquiry->has_ranks)
        return node_starts_rank(visit->node);
    if (inquiry->has_crossings)
        return visit->parent && visit->parent->node->bridge && visit->node->kind == RECORD_NEW;
    return !visit->parent;
}

static void follow_node(const struct visit *visit, void *inherited)
{
    struct inquiry *inquiry = visit->context;
    struct trail *trail = inherited;
    for (size_t i = 0; i < visit->change_count; i++)
        if (visit->changes[i].variable == inquiry->variable)
            follow_change(visit, &visit->changes[i], trail);

    if (inquiry->has_ranks && visit->node->program_kind == PROGRAM_LAUNCHER)
        trail->receiver = 0;
    if (is_receiver(inquiry, visit)) {
        APPEND(inquiry->receivers, inquiry->receiver_count, (struct receiver){.node = visit->node});
        trail->receiver = inquiry->receiver_count;
    }
    struct receiver *receiver = trail->receiver ? &inquiry->receivers[trail->receiver - 1] : NULL;
    if (receiver &&
        inquiry->findings[trail->finding].outcome > inquiry->findings[receiver->finding].outcome) {
        receiver->finding = trail->finding;
        receiver->target = trail->target;
    }
}

static const char *who(const struct trace *trace, struct members *members)
{
    return members->ranks.count ? ranks_text(&members->ranks) : hosts_text(trace, &members->hosts);
}

static void print_finding(FILE *out, const struct trace *trace, const char *name,
                          struct finding *finding)
{
    if (finding->outcome == OUTCOME_NEVER_SET) {
        fprintf(out, "%s on the way to %s.\n", styled(out, STYLE_RED, "Never set"),
                who(trace, &finding->members));
        return;
    }
    const char *targets = hosts_text(trace, &finding->targets);
    fprintf(out, "%s on the way to %s:  %s  (%s)\n",
            finding->outcome == OUTCOME_LOST ? styled(out, STYLE_RED, "Lost")
                                             : styled(out, STYLE_YELLOW, "Changed"),
            who(trace, &finding->members),
            styled(out, STYLE_BOLD,
                   format("%s%s%s", printable(finding->blame.path), *targets ? " " : "", targets)),
            printable(finding->blame.cause));
    if (finding->difference)
        fprintf(out, "    %s: %s\n", name, finding->difference);
}

static void print_remedy(FILE *out, const struct inquiry *inquiry, const char *command)
{
    struct blame strongest = {.remedy = REMEDY_NONE};
    bool lacks_value = false;
    for (const struct finding *it = inquiry->findings;
         it < inquiry->findings + inquiry->finding_count; it++) {
        lacks_value |= it->members.count && it->outcome == OUTCOME_NEVER_SET;
        if (it->members.count && it->blame.remedy > strongest.remedy)
            strongest = it->blame;
    }
    if (!lacks_value && strongest.remedy == REMEDY_NONE)
        return;
    const char *name = inquiry->name;
    const char *set = inquiry->was_set_at_start ? format("-x %s=\"$%s\"", name, name)
                                                : format("-x %s=VALUE", name);
    const char *options =
        strongest.remedy == REMEDY_KEEP && !lacks_value ? format("-x %s", name)
        : strongest.remedy == REMEDY_SET_IN_PROGRAM
            ? format("%s --program %s %s", set, shell_quoted(strongest.program), set)
            : set;
    fprintf(out, "To %s it:  %s\n", lacks_value ? "set" : "keep",
            styled(out, STYLE_GREEN,
                   printable(format("envprop-run %s %s", options, command ? command : "COMMAND"))));
}

static void print_summary(FILE *out, const struct trace *trace, const struct inquiry *inquiry,
                          size_t missing)
{
    struct members *reached = &inquiry->findings[OUTCOME_REACHED].members;
    size_t total = inquiry->receiver_count + missing;
    fprintf(out, "%s reached %zu of %zu %s%s", styled(out, STYLE_BOLD, inquiry->name),
            reached->count, total,
            inquiry->has_ranks       ? "rank"
            : inquiry->has_crossings ? "remote command"
                                     : "command",
            total == 1 ? "" : "s");
    if (reached->count)
        fprintf(out, " (%s%son %s)", numbers_text(&reached->ranks, 6),
                reached->ranks.count ? " " : "", hosts_text(trace, &reached->hosts));
    fputs(inquiry->has_ranks ? ".\n" : "; no rank was seen.\n", out);
}

void why_report(FILE *out, struct trace *trace, const char *name, const char *command)
{
    struct census census = census_take(trace);
    struct inquiry inquiry = {
        .name = printable(name),
        .variable = table_find(&trace->variables, span_of(name)),
        .has_ranks = census.ranks_seen > 0,
    };
    for (size_t i = 1; i < trace->node_count; i++)
        inquiry.has_crossings |=
            trace->nodes[i].kind == RECORD_NEW && trace->nodes[trace->nodes[i].parent].bridge;
    finding_for(&inquiry, (struct finding){.outcome = OUTCOME_NEVER_SET});
    finding_for(&inquiry, (struct finding){.outcome = OUTCOME_REACHED});
    trace_walk(trace, follow_node, &inquiry, &(struct trail){0}, sizeof(struct trail));
    for (size_t i = 0; i < inquiry.receiver_count; i++) {
        const struct receiver *it = &inquiry.receivers[i];
        members_add(&inquiry.findings[it->finding].members, it->node->identity.rank,
                    it->node->host);
        numbers_add(&inquiry.findings[it->finding].targets, it->target);
    }

    print_summary(out, trace, &inquiry, census.ranks_missing);
    for (size_t i = 0; i < inquiry.finding_count; i++)
        if (inquiry.findings[i].members.count && i != OUTCOME_REACHED)
            print_finding(out, trace, inquiry.name, &inquiry.findings[i]);
    words_add_all(&census.short_launches, words_vector(&census.silent_hops));
    for (size_t i = 0; i < census.short_launches.count; i++)
        fprintf(out, "%s\n", census.short_launches.at[i]);
    print_gaps(out, trace);
    print_remedy(out, &inquiry, command);
}
