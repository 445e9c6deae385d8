#include "hop/start.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "base/search.h"
#include "bridges/bridges.h"
#include "bridges/slurm/shim.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "launch/futile.h"
#include "launch/loadable.h"
#include "launch/login.h"
#include "launch/process.h"
#include "launch/report.h"
#include "launch/surroundings.h"
#include "launch/trace.h"
#include "launch/wrap.h"

static void find_command(struct launch *launch)
{
    const char *file = launch->argv.at[0], *search_path = env_get(&launch->env, "PATH");
    launch->path = search_program(shared_arena(), file, search_path);
    if (launch->path)
        return;
    /* execvp knows best what is wrong with it. */
    environ = (char **)words_vector(&launch->env);
    execvp(file, words_vector(&launch->argv));
    if (text_to_index(launch->container_status) <= 0)
        fail_to_start(file, errno);
    notice("%s: %s", file, strerror(errno));
    exit(text_to_index(launch->container_status));
}

static struct decision decide_for(struct launch *launch)
{
    struct decision decision = decide(&launch->view.plan, &launch->view.state, launch->name,
                                      words_vector(&launch->argv), words_vector(&launch->env));
    const struct bridge *bridge = bridges[decision.launcher->bridge];
    if (!bridge || !bridge->is_namesake || !bridge->is_namesake(launch))
        return decision;
    launch->view.state.flags |= STATE_NAMESAKE;
    return decide_for(launch);
}

static struct outcome prepare_program(struct launch *launch)
{
    struct decision *decision = &launch->decision;
    *decision = decide_for(launch);
    decision->is_command = launch->is_command;
    if (launch->is_command)
        state_forget_fights(&decision->next);
    if ((launch->is_command || decision->has_crossed) && getuid() == 0)
        decision->next.flags |= STATE_ROOT;
    surroundings_note_job(launch);
    report_wrapped_launcher(launch);

    struct outcome outcome = rules_apply(launch);
    if (!launch->path && launch->is_slurm_task)
        launch->path = shim_find_program(launch);
    else if (!launch->path)
        find_command(launch);
    if (decision->starts_rank)
        report_empty_rank_sets(launch);
    report_unseen_ranks(launch);
    report_applied(launch, &outcome);
    if (launch->is_command)
        report_waiting_rules(launch);
    trace_decision(launch);
    launch->view.state = decision->next;
    return outcome;
}

static void prepare_login_shell(struct launch *launch)
{
    launch->decision =
        (struct decision){launch->name, launcher_named(launch->name), .next = launch->view.state};
    trace_decision(launch);
    login_prepare(launch);
}

static void prepare_with_wrappers(struct launch *launch)
{
    if (launch->is_command)
        forget_futile_values(launch);
    if (launch->begins_chain)
        surroundings_find_innermost(launch);
    /* A wrapper is a program like any other: it may be selected, or be a transport. */
    for (struct outcome outcome; (outcome = prepare_program(launch)).wrap_count;)
        wrap_program(launch, &outcome);
    report_obstacle(launch);
    if (launch->container_status)
        drop_unloadable_preloads(launch);
}

void launch_start(struct launch *launch)
{
    env_set(&launch->env, SENT_VARIABLE, NULL);
    unpack_payload(&launch->env);
    if (!launch->path && !env_get(&launch->env, PLAN_VARIABLE)) {
        notice("nothing was applied to %s: " PLAN_VARIABLE " did not arrive", launch->name);
        find_command(launch);
        execute(launch->path, &launch->argv, &launch->env);
    }
    launch->begins_chain = launch->is_command && !env_get(&launch->env, STATE_VARIABLE);
    launch_decode(launch);

    launch->container_status = env_get(&launch->env, CONTAINER_VARIABLE);
    env_set(&launch->env, CONTAINER_VARIABLE, NULL);
    trace_begin(launch);
    (launch->is_login_shell ? prepare_login_shell : prepare_with_wrappers)(launch);

    const struct bridge *bridge = bridges[launch->decision.launcher->bridge];
    if (launch->task_pid) { /* the task itself starts later, and a transport is bridged then */
        launch->decision.next.wrapped = state_hash(launch->name);
        bridge = NULL;
    } else {
        state_set_prepared(&launch->decision.next, launch->path, (uint32_t)getpid());
        if (!text_equal(text_base_name(launch->path), launch->name))
            launch->decision.next.process_name = launch->name;
    }
    if (bridge && launch->argv.count && !launch->is_login_shell)
        cross(launch, bridge);
    else
        env_put(&launch->env, launch_encode(launch));
    trace_finish(launch);
    process_change(launch);
    if (launch->run)
        launch->run(launch);
    execute(launch->path, &launch->argv, &launch->env);
}
