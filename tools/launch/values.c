#include "launch/values.h"

#include <unistd.h>

#include "base/say.h"
#include "common/memory.h"
#include "common/template.h"
#include "plan/ranks.h"
#include "plan/secrets.h"

struct source {
    const struct launch *launch;
    const struct edit *edit;
    bool lacks_variable, has_read_secret;
};

static const char *variable_value(struct source *source, const char *name)
{
    int32_t index = view_find(source->edit->view, span_of(name));
    const char *entry = index < 0 ? NULL : source->edit->entries[index];
    const char *value = index < 0 ? envp_value(source->edit->envp, name)
                        : entry   ? entry_value(entry)
                                  : NULL;
    source->lacks_variable |= !value;
    source->has_read_secret |=
        value && is_secret(&source->launch->view.plan, format("%s=%s", name, value));
    return value;
}

static const char *rank_value(const struct plan *plan, struct identity identity, const char *name)
{

    if (text_equal(name, "rank_env"))
        return family_variables(plan, identity.family).rank;
    if (text_equal(name, "size_env"))
        return family_variables(plan, identity.family).size;
    int32_t number = text_equal(name, "rank")         ? identity.rank
                     : text_equal(name, "size")       ? identity.size
                     : text_equal(name, "local_rank") ? identity.local_rank
                                                      : identity.local_size;
    return number < 0 ? NULL : format("%d", number);
}

static const char *look_up(const char *name, void *context)
{
    struct source *source = context;
    const struct plan *plan = &source->launch->view.plan;
    const char *job = log_fact(&source->launch->log, LOG_JOB);
    if (placeholder_is_about_rank(name))
        return source->launch->decision.next.role == ROLE_RANK
                   ? rank_value(plan, source->launch->decision.next.identity, name)
                   : NULL;
    if (text_equal(name, "pid"))
        return format("%d", source->launch->task_pid ? source->launch->task_pid : getpid());
    if (text_equal(name, "job"))
        return job ? job : plan->run_id;
    if (text_equal(name, "host")) {
        char *host = allocate(HOST_NAME_SIZE);
        short_host_name(host);
        return host;
    }
    return variable_value(source, text_after(name, "env."));
}

const char *values_fill(struct launch *launch, const struct edit *edit, struct rule *rule,
                        const char *template)
{
    struct source source = {launch, .edit = edit};
    struct filled filled = template_fill(template, look_up, &source);
    if (source.has_read_secret && !(rule->flags & RULE_SECRET)) {
        rule->flags |= RULE_SECRET;
        log_add(&launch->log, LOG_SECRET, (uint32_t)(rule - launch->view.plan.rules), "");
    }
    if (!filled.fault)
        return filled.text;
    if (source.lacks_variable && rule->scope == SCOPE_HOST &&
        launch->decision.next.role != ROLE_RANK)
        return NULL;
    if (!(rule->flags & RULE_OPTIONAL) || !filled.lacks_value)
        stop_rank(launch, rule, filled.fault);
    if (launch->decision.next.identity.rank <= 0)
        notice("%s is left as it is, since %s", name_of_entry(rule->text), filled.fault);
    return NULL;
}
