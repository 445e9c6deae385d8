#include "helper/step/loadable.h"

#include <string.h>

#include "base/inspect.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/replan.h"
#include "helper/step/recording.h"

static struct words refused; /* as LD_PRELOAD=PATH */

/* NULL if the loader has none. With --list it runs no code of the program's or the libraries'. */
static const char *complaint_of(struct question question, const char *preload)
{
    question.env = words_from(words_vector(&question.env));
    env_set(&question.env, PRELOAD_VARIABLE, preload);
    struct words lines = words_split(answer_to(&question), "\t\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strcasestr(lines.at[i], "error ") || strstr(lines.at[i], "ERROR:") ||
            strstr(lines.at[i], "not found"))
            return lines.at[i];
    return question.status ? "the loader fails" : NULL;
}

/* A rule that every job has takes each such rule's place, so that the others keep theirs. */
static const char *without_refused(const struct rule *rule, char *kind, const char *text)
{
    if (!rule || !rule_adds_to_list(rule) ||
        !words_have(&refused, rule->applied ? rule->applied : rule->text))
        return text;
    *kind = ITEM_KEEP;
    return "@" ALWAYS_KEPT;
}

void drop_unloadable_preloads(struct hop *hop)
{
    const struct plan *plan = &hop->view.plan;
    char loader[LOADER_PATH_SIZE];
    const char *program = inspect_loader(hop->path, loader) ? hop->path : "/bin/sh";
    if (!inspect_loader(program, loader))
        return;
    struct question question = {loader, .with_errors = true};
    WORDS_ADD(&question.argv, loader, "--list", program);
    env_set(&question.env, "LD_LIBRARY_PATH", env_get(&hop->env, "LD_LIBRARY_PATH"));
    words_add(&question.env, DISABLE_VARIABLE "=1");
    FOR_EACH_RULE(rule, plan) {
        const char *entry = rule->applied ? rule->applied : rule->text;
        if (!rule_adds_to_list(rule) || !text_after(entry, PRELOAD_VARIABLE "=") ||
            (!rule->applied && rule->flags & RULE_TEMPLATE) || words_have(&refused, entry))
            continue;
        const char *complaint = complaint_of(question, entry_value(entry));
        if (!complaint || complaint_of(question, ""))
            continue;
        notice("the preload %s is left out, since this image cannot load it: %s",
               text_base_name(entry), complaint);
        trace_note(TAG_UNLOADED, entry_value(entry));
        words_add(&refused, entry);
        const char *list = env_get(&hop->env, PRELOAD_VARIABLE);
        list =
            list ? list_remove(shared_arena(), format(PRELOAD_VARIABLE "=%s", list), entry) : NULL;
        env_set(&hop->env, PRELOAD_VARIABLE, list ? entry_value(list) : NULL);
    }
    if (refused.count)
        env_set(&hop->env, PLAN_VARIABLE,
                replan(plan, env_get(&hop->env, PLAN_VARIABLE), without_refused));
}
