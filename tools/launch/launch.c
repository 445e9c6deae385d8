#include "launch/launch.h"

#include "base/names.h"
#include "common/describe.h"
#include "common/memory.h"

void launch_decode(struct launch *launch)
{
    if (!env_get(&launch->env, PLAN_VARIABLE))
        fail("%s is not set", PLAN_VARIABLE);
    enum decoded decoded = view_load(&launch->view, shared_arena(), words_vector(&launch->env));
    check_arena();
    if (decoded != DECODED_WHOLE)
        fail("%s", view_fault(decoded));
    launch->log = log_decode(launch->view.state.log);
}

void launch_index(struct launch *launch)
{
    view_index(&launch->view, shared_arena(), words_vector(&launch->env));
    check_arena();
}

const char *launch_encode(const struct launch *launch)
{
    struct state state = launch->decision.next;
    state.log = log_encode(&launch->log);
    return state_entry(shared_arena(), &state);
}

const char *launch_label(const struct launch *launch)
{
    int32_t rank = launch->decision.next.identity.rank;
    return rank < 0 ? launch->name : format("rank %d", rank);
}

void launch_note_secret(struct launch *launch, struct rule *rule)
{
    if (!(rule->flags & RULE_SECRET))
        log_add(&launch->log, LOG_SECRET, (uint32_t)(rule - launch->view.plan.rules), "");
    rule->flags |= RULE_SECRET;
}

void stop_rank(const struct launch *launch, const struct rule *rule, const char *fault)
{
    bool is_slurm_task = launch->decision.next.identity.family == FAMILY_SLURM;
    fail("%s: %s: %s%s", launch_label(launch), describe_rule(&launch->view.plan, rule), fault,
         is_slurm_task ? " (srun -K ends the other ranks when one stops)" : "");
}
