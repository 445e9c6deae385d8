#include "hop/launch.h"

#include <errno.h>
#include <unistd.h>

#include "common/message.h"
#include "core/names.h"
#include "hop/bridges.h"
#include "hop/carry.h"
#include "hop/rules.h"
#include "system/inspect.h"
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

static bool should_have_preload(const struct launch *launch)
{
    const struct plan *plan = &launch->chain.plan;
    if (launch->turn.next.role == ROLE_LAUNCHER || program_is_transport(launch->turn.program))
        return false;
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->rules[i].flags & RULE_PRELOAD && rule_in_force(&plan->rules[i]))
            return true;
    return false;
}

static void report_obstacle(const struct launch *launch)
{
    enum binary binary = inspect_binary(launch->path);
    const char *obstacle = binary_obstacle(binary);
    if (obstacle && should_have_preload(launch))
        notice("%s cannot load the --preload (%s)", launch->name, obstacle);
    else if (obstacle && (binary != BINARY_STATIC || launch->turn.program.kind == PROGRAM_LAUNCHER))
        notice("%s cannot load envprop (%s), so nothing is restored below it", launch->name,
               obstacle);
}

static void take_turn(struct launch *launch)
{
    launch_reload(launch, NULL);
    bool has_crossed = launch->chain.state.flags & STATE_CROSSED;
    if (has_crossed) {
        carry_unpack(&launch->env);
        launch_reload(launch, NULL);
    }
    launch->turn = turn_decide(&launch->chain, launch->name, words_vector(&launch->env));
    if ((launch->is_command || has_crossed) && getuid() == 0)
        launch->turn.next.flags |= STATE_ROOT;
    rules_apply(launch);
    if (!launch->path)
        find_command(launch);
}

void launch_start(struct launch *launch)
{
    take_turn(launch);
    report_obstacle(launch);
    bridge_cross(launch);

    struct state *state = &launch->turn.next;
    state_settle(state, launch->path, (uint32_t)getpid());
    if (!text_equal(text_base_name(launch->path), launch->name))
        state->process_name = launch->name;
    if (env_get(&launch->env, PLAN_VARIABLE))
        env_put(&launch->env, state_entry(shared_arena(), state));
    execute(launch->path, &launch->argv, &launch->env);
}
