#include "launch/values.h"

#include <unistd.h>

#include "base/say.h"
#include "common/describe.h"
#include "common/message.h"
#include "common/template.h"
#include "launch/log.h"

struct source {
    const struct launch *launch;
    const struct edit *edit;
    bool lacks_variable;
};

const char *launch_label(const struct launch *launch)
{
    int32_t rank = launch->decision.next.identity.rank;
    return rank < 0 ? launch->name : format("rank %d", rank);
}

void stop_rank(const struct launch *launch, const struct rule *rule, const char *fault)
{
    bool is_slurm_task = launch->decision.next.identity.family == FAMILY_SLURM;
    fail("%s: %s: %s%s", launch_label(launch), describe_rule(&launch->view.plan, rule), fault,
         is_slurm_task ? " (srun -K ends the other ranks when one stops)" : "");
}

static const char *variable_value(struct source *source, const char *name)
{
    int32_t index = view_find(source->edit->view, span_of(name));
    const char *entry = index < 0 ? NULL : source->edit->entries[index];
    const char *value = index < 0 ? envp_value(source->edit->envp, name)
                        : entry   ? entry_value(entry)
                                  : NULL;
    source->lacks_variable |= !value;
    return value;
}

static const char *rank_value(const struct plan *plan, struct identity identity, const char *name)
{
    if (identity.family < 0)
        return NULL;
    if (text_equal(name, "rank_env"))
        return family_variable(plan, identity.family, FAMILY_RANK);
    if (text_equal(name, "size_env"))
        return family_variable(plan, identity.family, FAMILY_SIZE);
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
    const struct state *state = &source->launch->decision.next;
    if (placeholder_is_about_rank(name))
        return rank_value(plan, state->identity, name);
    if (text_equal(name, "pid"))
        return format("%d", getpid());
    if (text_equal(name, "job"))
        return log_fact(state, LOG_JOB) ? log_fact(state, LOG_JOB) : plan->run_id;
    if (text_equal(name, "host")) {
        char *host = allocate(HOST_NAME_SIZE);
        short_host_name(host);
        return host;
    }
    return variable_value(source, text_after(name, "env."));
}

const char *values_fill(const struct launch *launch, const struct edit *edit,
                        const struct rule *rule, const char *template)
{
    struct source source = {launch, edit, false};
    struct filled filled = template_fill(template, look_up, &source);
    if (!filled.fault)
        return filled.text;
    if (source.lacks_variable && rule_is_per_host(rule) && launch->decision.next.role != ROLE_RANK)
        return NULL;
    stop_rank(launch, rule, filled.fault);
}
