#include "trace/check.h"

#include "base/glob.h"
#include "base/names.h"
#include "base/special.h"
#include "common/describe.h"
#include "common/message.h"
#include "common/rankset.h"
#include "trace/members.h"
#include "trace/missing.h"
#include "trace/style.h"
#include "trace/walk.h"

/* One envprop-run's plan, with what it calls for. */
struct demands {
    struct plan plan;
    struct numbers variables; /* that every rank must have */
    const char **rules;       /* described, by index */
    struct demands *next;
    uint32_t text;
};

/* What a node inherits. */
struct place {
    const struct demands *demands;
    const struct node *rank, *last; /* the rank's first program and its last */
};

struct audit {
    struct demands *all_demands;
    struct table faults, matched;
    struct members *sufferers; /* by their faults' numbers - 1 */
    size_t fault_count;
};

static bool is_unset_later(const struct plan *plan, const struct rule *rule, struct span name)
{
    while (++rule < plan->rules + plan->count)
        if (rule->kind == ITEM_UNSET && glob_match(span_of(rule->text), name))
            return true;
    return false;
}

/* A glob calls for what it matches at the start. */
static void add_variables(struct demands *demands, const struct visit *visit,
                          const struct rule *rule)
{
    struct table *variables = &visit->trace->variables;
    for (uint32_t i = 1; rule->is_glob && i < variables->count; i++)
        if (visit->environment[i] && glob_match(span_of(rule->text), variables->keys[i]) &&
            !name_is_local(variables->keys[i]) &&
            !is_unset_later(&demands->plan, rule, variables->keys[i]))
            numbers_add(&demands->variables, i);
    if (rule_names_variable(rule) && !text_has(rule->text, '=') &&
        !is_unset_later(&demands->plan, rule, span_of(rule->text)))
        numbers_add(&demands->variables, table_find(variables, span_of(rule->text)));
}

static struct demands *demands_of(struct audit *audit, const struct visit *visit)
{
    struct demands *demands = audit->all_demands;
    while (demands && demands->text != visit->node->plan)
        demands = demands->next;
    if (demands)
        return demands;
    demands = allocate(sizeof *demands);
    const struct plan *plan = &demands->plan;
    if (plan_decode(shared_arena(), trace_text(visit->trace, visit->node->plan), &demands->plan) !=
        DECODED_WHOLE) {
        words_add(&visit->trace->gaps, "a plan cannot be read");
        demands->plan = (struct plan){.rules = allocate(0)};
    }
    demands->rules = allocate(plan->count * sizeof(char *));
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        if (kind_is_rule(rule->kind))
            demands->rules[rule - plan->rules] = describe_rule(plan, rule);
        if (kind_is_rule(rule->kind) && !(rule->flags & RULE_LATE) && rule->kind != ITEM_UNSET)
            add_variables(demands, visit, rule);
    }
    demands->text = visit->node->plan;
    demands->next = audit->all_demands;
    return audit->all_demands = demands;
}

static void add_fault(const struct visit *visit, const char *fault)
{
    struct audit *audit = visit->context;
    uint32_t number = table_add(&audit->faults, span_of(fault));
    if (number > audit->fault_count)
        APPEND(audit->sufferers, audit->fault_count, (struct members){0});
    const struct visit *rank = visit;
    while (rank->parent && !node_starts_rank(rank->node))
        rank = rank->parent;
    members_add(&audit->sufferers[number - 1], rank->node->identity.rank, visit->node->host);
}

static bool has_preload(const struct visit *visit, const char *library)
{
    uint32_t variable = table_find(&visit->trace->variables, span_of(PRELOAD_VARIABLE));
    const char *list = trace_value(visit->trace, variable, visit->environment[variable]);
    for (struct span entry; list && text_next_word(&list, ":", &entry);)
        if (span_is(entry, library))
            return true;
    return false;
}

static bool is_for_rank(const struct plan *plan, const struct rule *rule, const struct node *rank)
{
    return kind_is_rule(rule->kind) && !(rule->flags & RULE_IN_PROGRAM) &&
           rank_selectors_hold(plan, rule, rank->identity.rank, rank->identity.local_rank);
}

static void check_rank_start(const struct visit *visit, const struct demands *demands)
{
    struct audit *audit = visit->context;
    for (uint32_t i = 0; i < demands->plan.count; i++) {
        const struct rule *rule = &demands->plan.rules[i];
        if (rule->flags & RULE_LATE && is_for_rank(&demands->plan, rule, visit->node) &&
            !node_has_fact(visit->node, TAG_APPLIED, i)) {
            add_fault(visit, format("%s was not applied", demands->rules[i]));
            table_add(&audit->matched, span_of(demands->rules[i]));
        }
    }
}

static void check_preload(const struct visit *visit, const struct plan *plan,
                          const struct rule *rule)
{
    const struct node *node = visit->node;
    const char *library = text_after(rule->text, PRELOAD_VARIABLE "=");
    if (!library || text_equal(library, plan->library) || node->bridge ||
        is_unset_later(plan, rule, span_of(PRELOAD_VARIABLE)))
        return;
    if (node->end)
        add_fault(visit, format("the preload %s is not loaded into %s (%s)", library,
                                trace_text(visit->trace, node->name),
                                trace_text(visit->trace, node->end)));
    else if (!(rule->flags & RULE_TEMPLATE) && !has_preload(visit, library))
        add_fault(visit, format("the preload %s is missing", library));
}

static void check_last_program(const struct visit *visit, const struct place *place)
{
    const struct trace *trace = visit->trace;
    const struct demands *demands = place->demands;
    const struct node *node = visit->node;
    if (!node->has_started && !node->end && !node->bridge)
        add_fault(visit, format("%s never started, or did not load envprop",
                                trace_text(trace, node->name)));
    for (size_t i = 0; i < demands->variables.count; i++)
        if (demands->variables.at[i] && !visit->environment[demands->variables.at[i]])
            add_fault(visit, format("%s is missing",
                                    table_text(&trace->variables, demands->variables.at[i])));
    for (size_t i = 0; i < demands->plan.count; i++) {
        const struct rule *rule = &demands->plan.rules[i];
        if (rule->kind == ITEM_KEEP && !(rule->flags & RULE_LATE) && !rule->is_glob &&
            !table_find(&trace->variables, span_of(rule->text)))
            add_fault(visit, format("%s is missing; it was never set", rule->text));
        if (is_for_rank(&demands->plan, rule, place->rank))
            check_preload(visit, &demands->plan, rule);
    }
}

static void check_node(const struct visit *visit, void *inherited)
{
    struct audit *audit = visit->context;
    struct place *place = inherited;
    const struct node *node = visit->node;
    if (node->plan)
        place->demands = demands_of(audit, visit);
    const struct demands *demands = place->demands;
    if (!demands)
        return;
    for (uint32_t i = 0; i < node->fact_count; i++) {
        struct fact fact = node->facts[i];
        if (fact.tag == TAG_APPLIED && fact.subject < demands->plan.count &&
            demands->rules[fact.subject])
            table_add(&audit->matched, span_of(demands->rules[fact.subject]));
        if (fact.tag == TAG_UNLOADED)
            add_fault(visit, format("the preload %s could not be loaded",
                                    trace_text(visit->trace, fact.subject)));
    }
    if (node->end && text_equal(trace_text(visit->trace, node->end), "stopped"))
        add_fault(visit,
                  format("%s was stopped before it started", trace_text(visit->trace, node->name)));
    if (node_starts_rank(node)) {
        check_rank_start(visit, demands);
        place->rank = node;
        place->last = node_last_program(visit->trace, node);
    }
    if (node == place->last)
        check_last_program(visit, place);
}

static void add_idle_rules(struct audit *audit, struct words *faults)
{
    for (const struct demands *it = audit->all_demands; it; it = it->next) {
        for (size_t i = 0; i < it->plan.count; i++) {
            if (!(it->plan.rules[i].flags & RULE_LATE) ||
                table_find(&audit->matched, span_of(it->rules[i])))
                continue;
            table_add(&audit->matched, span_of(it->rules[i]));
            words_add(faults, printable(format("The rule %s matched no process.", it->rules[i])));
        }
    }
}

bool check_report(FILE *out, struct trace *trace)
{
    struct missing missing = missing_find(trace);
    struct audit audit = {0};
    trace_walk(trace, check_node, &audit, &(struct place){0}, sizeof(struct place));

    struct words faults = missing.short_launches;
    if (!missing.ranks_seen)
        words_add(&faults, "No rank was seen.");
    for (uint32_t i = 0; i < audit.fault_count; i++) {
        struct members *members = &audit.sufferers[i];
        words_add(&faults, format("In %s on %s: %s.",
                                  members->ranks.count ? ranks_text(&members->ranks) : "the job",
                                  hosts_text(trace, &members->hosts),
                                  printable(table_text(&audit.faults, i + 1))));
    }
    add_idle_rules(&audit, &faults);

    for (size_t i = 0; i < faults.count; i++)
        fprintf(out, "%s %s\n", styled(out, STYLE_RED, "Failed:"), faults.at[i]);
    if (!faults.count)
        fprintf(out, "%s %s, with everything that the rules call for.\n",
                styled(out, STYLE_GREEN, "Passed:"), counted(missing.ranks_seen, "rank", "ranks"));
    for (size_t i = 0; i < missing.silent_hops.count; i++)
        fprintf(out, "%s\n", missing.silent_hops.at[i]);
    print_gaps(out, trace);
    return !faults.count;
}
