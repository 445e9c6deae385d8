#include "launch/report.h"

#include "base/inspect.h"
#include "common/describe.h"
#include "common/message.h"
#include "launch/values.h"

static const char *kept_names(const struct view *view, const struct words *given)
{
    struct words names = {0};
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < view->count; i++) {
        const struct variable *variable = &view->variables[i];
        const char *name = copy_span(variable_name(variable));
        if (variable->remembered && variable_is_kept(variable, false) && !words_have(given, name))
            words_add(&names, name);
    }
    return names.count ? format("kept %s", words_join(&names, ",")) : NULL;
}

void report_applied(const struct launch *launch, const struct outcome *outcome)
{
    const struct plan *plan = &launch->view.plan;
    bool is_rank =
        launch->decision.starts_rank || (launch->is_command && launch->decision.below_rank);
    if (!plan->verbose || (!is_rank && !outcome->has_selected_program))
        return;

    struct words parts = {0}, given = {0};
    for (const struct rule *rule = plan->rules; rule < plan->rules + plan->count; rule++) {
        if (!kind_is_rule(rule->kind) || rule->kind == ITEM_KEEP || !rule_in_force(rule) ||
            text_equal(entry_value(rule->text), plan->library))
            continue;
        if (rule->kind == ITEM_SET)
            words_add(&given, copy_span(entry_name(rule->text)));
        if (is_rank && !(rule->flags & RULE_LATE) && rule->kind != ITEM_DEFAULT)
            words_add(&parts, describe_item(rule));
    }
    words_add_all(&parts, words_vector(&outcome->applied));
    const char *kept = is_rank ? kept_names(&launch->view, &given) : NULL;
    if (kept)
        words_add(&parts, kept);
    notice("%s, %s: %s", launch->decision.next.role == ROLE_RANK ? launch_label(launch) : "no rank",
           launch->name, parts.count ? words_join(&parts, "; ") : "nothing to apply");
}

static bool should_have_preload(const struct launch *launch)
{
    const struct plan *plan = &launch->view.plan;
    if (launch->decision.next.role == ROLE_LAUNCHER ||
        program_is_transport(launch->decision.program))
        return false;
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->rules[i].flags & RULE_PRELOAD && rule_in_force(&plan->rules[i]))
            return true;
    return false;
}

void report_obstacle(const struct launch *launch)
{
    enum binary binary = inspect_binary(launch->path);
    const char *obstacle = binary_obstacle(binary);
    if (obstacle && should_have_preload(launch))
        notice("%s cannot load the --preload (%s)", launch->name, obstacle);
    else if (obstacle &&
             (binary != BINARY_STATIC || launch->decision.program.kind == PROGRAM_LAUNCHER))
        notice("%s cannot load envprop (%s), so nothing is restored below it", launch->name,
               obstacle);
}
