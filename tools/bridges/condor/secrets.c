#include "bridges/condor/secrets.h"

#include "base/names.h"
#include "base/special.h"
#include "common/message.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "launch/log.h"
#include "launch/replan.h"

static bool holds_secret(char kind, const char *rule_text)
{
    return kind_is_rule(kind) && kind != ITEM_WRAP && text_has(rule_text, '=') &&
           name_looks_secret(entry_name(rule_text));
}

/* A keep takes each such rule's place, so that the log's indices stay right. */
static const char *without_secret(char *kind, const char *text)
{
    if (!*text || !holds_secret(*kind, text + 1))
        return text;
    *kind = ITEM_KEEP;
    return format("@%s", copy_span(entry_name(text + 1)));
}

void secrets_withhold(struct launch *launch)
{
    const struct view *view = &launch->view;
    struct words names = {0};
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < view->count; i++)
        if (view->variables[i].remembered && variable_is_kept(&view->variables[i], false) &&
            name_looks_secret(variable_name(&view->variables[i])))
            words_add(&names, copy_span(variable_name(&view->variables[i])));

    for (const struct rule *it = view->plan.rules; it < view->plan.rules + view->plan.count; it++) {
        if (!holds_secret(it->kind, it->text))
            continue;
        const char *name = copy_span(entry_name(it->text));
        if (!(it->flags & RULE_OBSERVED))
            env_set(&launch->env, name, NULL); /* getenv = true would take it */
        if (!words_have(&names, name))
            words_add(&names, name);
    }
    if (!names.count)
        return;

    struct log log = log_open(&launch->decision.next);
    for (struct log_item *item = log.items; item < log.items + log.count; item++) {
        const struct rule *rule = &view->plan.rules[item->rule];
        if (holds_secret(rule->kind, rule->text))
            item->kind = 0;
    }
    log_close(&log, &launch->decision.next);
    env_set(&launch->env, PLAN_VARIABLE,
            replan(env_get(&launch->env, PLAN_VARIABLE), without_secret));
    launch_reload(launch, &launch->decision.next);
    notice("not passed on to HTCondor, where a job's environment is public: %s",
           words_join(&names, ", "));
}

void secrets_refuse_in_wrappers(const struct plan *plan)
{
    for (const struct rule *it = plan->rules; it < plan->rules + plan->count; it++) {
        struct words words = it->kind == ITEM_WRAP ? wrapper_unpack(it->text) : (struct words){0};
        for (size_t i = 0; i < words.count; i++) {
            const char *value = entry_value(words.at[i]);
            if (template_span(value) < span_of(value).size &&
                name_looks_secret(entry_name(words.at[i])))
                fail("nothing was submitted: --wrap holds a value for %s, and an HTCondor job's "
                     "environment is public",
                     copy_span(entry_name(words.at[i])));
        }
    }
}
