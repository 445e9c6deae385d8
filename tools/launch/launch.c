#include "launch/launch.h"

#include <errno.h>
#include <unistd.h>

#include "base/names.h"
#include "base/search.h"
#include "bridges/driver.h"
#include "bridges/packed.h"
#include "bridges/slurm/shim.h"
#include "common/message.h"
#include "launch/report.h"
#include "launch/select.h"
#include "launch/surroundings.h"
#include "launch/trace.h"
#include "launch/wrap.h"

void launch_reload(struct launch *launch, const struct state *state)
{
    if (state)
        env_put(&launch->env, state_entry(shared_arena(), state));
    if (!env_get(&launch->env, PLAN_VARIABLE))
        fail("%s is not set", PLAN_VARIABLE);
    enum decoded decoded = view_load(&launch->view, shared_arena(), words_vector(&launch->env));
    check_arena();
    if (decoded != DECODED_WHOLE)
        fail("%s", view_fault(decoded));
}

void execute(const char *path, const struct words *argv, const struct words *env)
{
    check_arena();
    execve(path, words_vector(argv), words_vector(env));
    if (errno == ENOEXEC) {
        struct words shell = {0};
        WORDS_ADD(&shell, "/bin/sh", path);
        words_add_all(&shell, words_vector(argv) + (argv->count > 0));
        execve(shell.at[0], words_vector(&shell), words_vector(env));
    }
    fail_to_start(path, errno);
}

static void find_command(struct launch *launch)
{
    const char *file = launch->argv.at[0], *search_path = env_get(&launch->env, "PATH");
    launch->path = search_program(shared_arena(), file, search_path);
    if (launch->path)
        return;
    /* execvp knows best what is wrong with it. */
    environ = (char **)words_vector(&launch->env);
    execvp(file, words_vector(&launch->argv));
    fail_to_start(file, errno);
}

static struct outcome prepare_program(struct launch *launch)
{
    launch->begins_chain = launch->is_command && !env_get(&launch->env, STATE_VARIABLE);
    launch_reload(launch, NULL);
    launch->has_crossed = launch->view.state.flags & STATE_CROSSED;
    if (launch->has_crossed) {
        unpack_entries(&launch->env);
        launch_reload(launch, NULL);
    }
    trace_begin(launch);
    if (launch->begins_chain)
        surroundings_find_innermost(launch);
    launch->decision = decide(&launch->view, launch->name, words_vector(&launch->env));
    if ((launch->is_command || launch->has_crossed) && getuid() == 0)
        launch->decision.next.flags |= STATE_ROOT;
    surroundings_note_job(launch);

    struct outcome outcome = rules_apply(launch);
    if (!launch->path && launch->is_slurm_task)
        launch->path = shim_find_program(launch);
    else if (!launch->path)
        find_command(launch);
    if (launch->decision.starts_rank)
        warn_of_empty_rank_sets(launch);
    report_applied(launch, &outcome);
    trace_decision(launch);
    return outcome;
}

void launch_start(struct launch *launch)
{
    if (!launch->path && !env_get(&launch->env, PLAN_VARIABLE)) {
        notice("nothing was applied to %s: " PLAN_VARIABLE " did not arrive", launch->name);
        find_command(launch);
        execute(launch->path, &launch->argv, &launch->env);
    }
    /* A wrapper is a program like any other: it may be selected, or be a transport. */
    for (struct outcome outcome; (outcome = prepare_program(launch)).wrap_count;)
        wrap_program(launch, &outcome);
    report_obstacle(launch);
    bridge_cross(launch);

    struct state *state = &launch->decision.next;
    state_set_prepared(state, launch->path, (uint32_t)getpid());
    if (!text_equal(text_base_name(launch->path), launch->name))
        state->process_name = launch->name;
    if (env_get(&launch->env, PLAN_VARIABLE))
        env_put(&launch->env, state_entry(shared_arena(), state));
    trace_finish(launch);
    execute(launch->path, &launch->argv, &launch->env);
}
