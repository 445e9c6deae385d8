#include "bridges/condor/secrets.h"

#include "base/names.h"
#include "common/memory.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "launch/replan.h"
#include "plan/secrets.h"

static bool holds_secret(char kind, const char *rule_text)
{
    return kind_is_rule(kind) && kind != ITEM_WRAP && is_secret(&(struct plan){0}, rule_text);
}

/* A keep takes each such rule's place, so that the log's indices stay right. */
static const char *without_secret(const struct rule *rule, char *kind, const char *text)
{
    (void)rule;
    if (!*text || !holds_secret(*kind, text + 1))
        return text;
    *kind = ITEM_KEEP;
    return format("@%s", name_of_entry(text + 1));
}

void secrets_withhold(struct launch *launch)
{
    const struct view *view = &launch->view;
    struct words names = {0};
    FOR_EACH_VARIABLE(it, view) {
        if (!it->remembered || !variable_is_kept(it, false) ||
            !is_secret(&view->plan, it->remembered))
            continue;
        const char *name = name_of_entry(it->name), *aside = text_after(name, ASIDE_PREFIX);
        if (aside)
            env_set(&launch->env, name, NULL); /* getenv = true would take it */
        if (!words_have(&names, aside ? aside : name))
            words_add(&names, aside ? aside : name);
    }

    FOR_EACH_RULE(it, &view->plan) {
        if (!holds_secret(it->kind, it->text))
            continue;
        const char *name = name_of_entry(it->text);
        if (!(it->flags & RULE_OBSERVED))
            env_set(&launch->env, name, NULL); /* getenv = true would take it */
        if (!words_have(&names, name))
            words_add(&names, name);
        log_forget(&launch->log, (uint32_t)(it - view->plan.rules));
        *it = (struct rule){name, name, .kind = ITEM_KEEP, .group = it->group};
    }
    if (!names.count)
        return;

    env_set(&launch->env, PLAN_VARIABLE,
            replan(&view->plan, env_get(&launch->env, PLAN_VARIABLE), without_secret));

    notice("not passed on to HTCondor, where a job's environment is public: %s",
           words_join(&names, ", "));
}

void secrets_refuse_in_wrappers(const struct plan *plan)
{
    FOR_EACH_RULE(it, plan) {
        struct words words = it->kind == ITEM_WRAP ? wrapper_unpack(it->text) : (struct words){0};
        for (size_t i = 0; i < words.count; i++) {
            const char *value = entry_value(words.at[i]);
            if (template_span(value) < span_of(value).size && is_secret(plan, words.at[i]))
                fail("nothing was submitted: --wrap holds a value for %s, and an HTCondor job's "
                     "environment is public",
                     name_of_entry(words.at[i]));
        }
    }
}
