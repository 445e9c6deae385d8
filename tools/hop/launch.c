#include "hop/launch.h"

#include <errno.h>
#include <unistd.h>

#include "common/message.h"
#include "core/names.h"
#include "hop/bridges.h"
#include "hop/carry.h"
#include "hop/report.h"
#include "hop/select.h"
#include "hop/slurm/standin.h"
#include "hop/surroundings.h"
#include "hop/trace.h"
#include "hop/wrap.h"
#include "system/search.h"

void launch_reload(struct launch *launch, const struct state *state)
{
    if (state)
        env_put(&launch->env, state_entry(shared_arena(), state));
    if (!env_get(&launch->env, PLAN_VARIABLE))
        fail("%s is not set", PLAN_VARIABLE);
    enum decoded decoded = chain_load(&launch->chain, shared_arena(), words_vector(&launch->env));
    check_arena();
    if (decoded != DECODED_WHOLE)
        fail("%s", chain_fault(decoded));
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

static struct applied take_turn(struct launch *launch)
{
    launch->begins_chain = launch->is_command && !env_get(&launch->env, STATE_VARIABLE);
    launch_reload(launch, NULL);
    launch->has_crossed = launch->chain.state.flags & STATE_CROSSED;
    if (launch->has_crossed) {
        carry_unpack(&launch->env);
        launch_reload(launch, NULL);
    }
    trace_begin(launch);
    if (launch->begins_chain)
        surroundings_find_innermost(launch);
    launch->turn = turn_decide(&launch->chain, launch->name, words_vector(&launch->env));
    if ((launch->is_command || launch->has_crossed) && getuid() == 0)
        launch->turn.next.flags |= STATE_ROOT;
    surroundings_note_job(launch);

    struct applied applied = rules_apply(launch);
    if (!launch->path && launch->is_slurm_task)
        launch->path = stand_in_find_program(launch);
    else if (!launch->path)
        find_command(launch);
    if (launch->turn.starts_rank)
        warn_of_empty_rank_sets(launch);
    report_applied(launch, &applied);
    trace_turn(launch);
    return applied;
}

void launch_start(struct launch *launch)
{
    if (!launch->path && !env_get(&launch->env, PLAN_VARIABLE)) {
        notice("nothing was applied to %s: " PLAN_VARIABLE " did not arrive", launch->name);
        find_command(launch);
        execute(launch->path, &launch->argv, &launch->env);
    }
    /* A wrapper is a program like any other: it may be selected, or be a transport. */
    for (struct applied applied; (applied = take_turn(launch)).wrap_count;)
        wrap_program(launch, &applied);
    report_obstacle(launch);
    bridge_cross(launch);

    struct state *state = &launch->turn.next;
    state_settle(state, launch->path, (uint32_t)getpid());
    if (!text_equal(text_base_name(launch->path), launch->name))
        state->process_name = launch->name;
    if (env_get(&launch->env, PLAN_VARIABLE))
        env_put(&launch->env, state_entry(shared_arena(), state));
    trace_finish(launch);
    execute(launch->path, &launch->argv, &launch->env);
}
