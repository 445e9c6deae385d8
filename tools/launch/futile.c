#include "launch/futile.h"

#include "base/names.h"
#include "common/memory.h"
#include "launch/replan.h"

#define BLANK "=-"

static bool is_blank(const struct rule *rule)
{
    return text_equal(rule->text + entry_name(rule->text).size, BLANK);
}

static const char *as_decoded(const struct rule *rule, char *kind, const char *text)
{
    if (!rule || !is_blank(rule))
        return text;
    *kind = rule->kind;
    return format("%c%s", text[0], rule->text);
}

/* Quick, where asking about each of a file's many rules would not be. */
static bool has_later_rule(const struct view *view, const struct rule *rule)
{
    if (!rule_names_variable(rule))
        return false;
    const struct variable *variable = &view->variables[view_find(view, entry_name(rule->text))];
    return rule->is_overridden || variable->named_until > rule - view->plan.rules + 1;
}

/* A rule stays, since the log counts rules by their places. The paths of preloads are no values. */
void forget_futile_values(struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    bool has_any = false;
    FOR_EACH_RULE(rule, plan) {
        if (!has_later_rule(&launch->view, rule) || text_after(rule->text, PRELOAD_VARIABLE "=") ||
            !rule_is_futile(plan, rule))
            continue;
        const char *name = name_of_entry(rule->text);
        uint32_t index = (uint32_t)(rule - plan->rules);
        env_set(&launch->env, format(ASIDE_PREFIX "%s", name), NULL);
        env_set(&launch->env, format(ASIDE_PREFIX "%u_%s", index, name), NULL);
        if (rule->kind == ITEM_KEEP || rule->kind == ITEM_UNSET)
            continue;
        log_forget(&launch->log, index);
        rule->kind = (char)(rule_sets(rule) ? ITEM_SET : rule->kind);
        rule->text = format("%s" BLANK, name);
        rule->applied = rule->scope == SCOPE_JOB ? rule->text : NULL;
        has_any = true;
    }
    if (has_any)
        env_set(&launch->env, PLAN_VARIABLE,
                replan(plan, env_get(&launch->env, PLAN_VARIABLE), as_decoded));
}
