#include "launch/apply.h"

#include "base/glob.h"
#include "base/list.h"
#include "base/special.h"
#include "common/describe.h"
#include "common/memory.h"
#include "common/wrapper.h"
#include "launch/select.h"
#include "launch/undo.h"
#include "launch/values.h"

struct pass {
    struct launch *launch;
    struct edit edit;
    struct log log;
    bool *touched; /* for each variable, whether a late rule has just changed it */
    struct outcome outcome;
};

static void begin(struct pass *pass, struct launch *launch)
{
    *pass = (struct pass){
        .launch = launch,
        .log = log_open(&launch->decision.next),
        .touched = allocate(launch->view.count * sizeof(bool)),
    };
    edit_begin(&pass->edit, &launch->view, shared_arena(), words_vector(&launch->env));
    check_arena();
}

static void finish(struct pass *pass)
{
    struct launch *launch = pass->launch;
    log_close(&pass->log, &launch->decision.next);
    decision_conclude(&launch->decision, &pass->edit);
    launch->env = words_from(edit_finish(&pass->edit));
    check_arena();

    /* A rule that changes a launcher's variable starts no new rank. */
    uint32_t marks[FAMILY_COUNT];
    families_mark(&launch->view.plan, words_vector(&launch->env), marks);
    for (int family = 0; family < FAMILY_COUNT; family++)
        if (marks[family])
            launch->decision.next.marks[family] = marks[family];
    launch_reload(launch, &launch->decision.next);
}

static void unset_matching(struct pass *pass, const char *glob, bool only_touched)
{
    const struct view *view = pass->edit.view;
    for (uint32_t i = 0; i < view->count; i++) {
        if (!variable_is_the_users(i) || (only_touched && !pass->touched[i]) ||
            !glob_match(span_of(glob), variable_name(&view->variables[i])))
            continue;
        pass->edit.entries[i] = NULL;
        pass->touched[i] = true;
    }
}

/* A rule's first application does more than later ones: it removes, and it moves list entries. */
static void apply_first(struct pass *pass, const struct rule *rule, const char *text)
{
    const char **slot = edit_slot(&pass->edit, rule->text);
    if (rule->kind == ITEM_DEFAULT && *slot)
        return;
    if (rule->flags & RULE_LATE)
        note_change(&pass->log, &pass->edit, rule, text);
    *slot =
        rule_adds_to_list(rule) ? list_put(shared_arena(), *slot, text, list_place_of(rule)) : text;
    pass->touched[slot - pass->edit.entries] = true;
}

static void apply_plain(struct pass *pass, const struct rule *rule)
{
    const struct plan *plan = &pass->launch->view.plan;
    bool is_new = pass->launch->is_command && rule >= plan->rules + plan->newest;
    /* What a late rule has just done yields to the rules that come after it. */
    if (rule->kind == ITEM_UNSET)
        unset_matching(pass, rule->text, !is_new);
    else if (rule->kind != ITEM_KEEP &&
             (is_new || pass->touched[edit_slot(&pass->edit, rule->text) - pass->edit.entries]))
        apply_first(pass, rule, rule->text);
}

static const char *filled(struct pass *pass, const struct rule *rule, const char *text)
{
    return rule->flags & RULE_TEMPLATE ? values_fill(pass->launch, &pass->edit, rule, text) : text;
}

static bool is_same_rule(const struct rule *rule, const void *other)
{
    return rule == other;
}

static void apply_due(struct pass *pass, struct rule *rule)
{
    if (rule->applied)
        undo_rules(&pass->log, &pass->edit, is_same_rule, rule);
    struct rule done = *rule;
    if (rule->kind == ITEM_WRAP) {
        struct wrap wrap = {rule, wrapper_unpack(rule->text)};
        for (size_t i = 0; i < wrap.words.count; i++)
            wrap.words.at[i] = filled(pass, rule, wrap.words.at[i]);
        APPEND(pass->outcome.wraps, pass->outcome.wrap_count, wrap);
        done.text = wrapper_pack(&wrap.words);
    } else if (rule->kind == ITEM_UNSET) {
        unset_matching(pass, rule->text, false);
    } else if (rule->kind != ITEM_KEEP) {
        done.text = filled(pass, rule, rule->text);
        if (!done.text)
            return;
        if (rule_adds_to_list(rule) && !*entry_value(done.text))
            stop_rank(pass->launch, rule, "the entry is empty");
        apply_first(pass, rule, done.text);
    }
    rule->applied = rule_adds_to_list(rule) ? done.text : "";
    log_add(&pass->log, LOG_APPLIED, (uint32_t)(rule - pass->launch->view.plan.rules),
            rule->applied);
    pass->outcome.has_selected_program |= (rule->flags & RULE_IN_PROGRAM) != 0;
    words_add(&pass->outcome.applied,
              describe_item(template_reads_secret(rule->text) ? rule : &done));
}

static bool ends_here(const struct rule *rule, const void *context)
{
    const struct decision *decision = context;
    if (decision->starts_rank)
        return rule->flags & RULE_IN_RANK || rule_is_per_host(rule);
    return rule->flags & RULE_IN_RANK && decision->program.kind == PROGRAM_LAUNCHER;
}

struct outcome rules_apply(struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    struct pass pass;
    begin(&pass, launch);
    undo_rules(&pass.log, &pass.edit, ends_here, &launch->decision);
    for (struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        if (!kind_is_rule(rule->kind) || rule->flags & RULE_OBSERVED)
            continue;
        if (!(rule->flags & RULE_LATE))
            apply_plain(&pass, rule);
        else if (rule_is_due(launch, rule))
            apply_due(&pass, rule);
        decision_enforce(&launch->decision, &pass.edit, rule);
    }
    finish(&pass);
    return pass.outcome;
}

static bool ends_at_bridge(const struct rule *rule, const void *context)
{
    const struct state *there = context;
    return there->role != ROLE_RANK && (rule->flags & RULE_IN_RANK || rule_is_per_host(rule));
}

void rules_undo_for_crossing(struct launch *launch)
{
    struct pass pass;
    begin(&pass, launch);
    undo_rules(&pass.log, &pass.edit, ends_at_bridge, &launch->decision.next);
    finish(&pass);
}
