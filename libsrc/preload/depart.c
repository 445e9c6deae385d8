#include "preload/depart.h"

#include <errno.h>
#include <unistd.h>

#include "core/names.h"
#include "preload/next.h"
#include "preload/process.h"
#include "preload/scratch.h"
#include "system/call.h"
#include "system/say.h"
#include "system/search.h"

struct departure {
    const struct call *call;
    const char *name;
    struct start start;
    bool leaves_user;
    bool lacks_helper;
    int error;
};

char *const *helper_argv(struct arena *arena, const char *name, const struct start *start)
{
    size_t count = vector_count(start->argv);
    const char **argv = arena_take(arena, (count + 5) * sizeof *argv);
    if (!argv)
        return NULL;
    argv[0] = process.chain.plan.helper;
    argv[1] = HELPER_START;
    argv[2] = name;
    argv[3] = start->file;
    for (size_t i = 0; i < count; i++)
        argv[4 + i] = start->argv[i];
    return (char *const *)argv;
}

bool helper_is_present(const char *name)
{
    if (is_runnable(process.chain.plan.helper))
        return true;
    SAY(process.chain.plan.helper, " is missing, so ", name,
        " gets plain variables only and passes none to other hosts");
    return false;
}

/* Another thread's setenv may free a moved environ, and this caller has not asked us to read it. */
static char *const *current_environment(const struct call *call)
{
    char *const *current = environ;
    bool safe =
        current == call->asked.envp || current == process.first_envp || is_single_threaded();
    return safe ? current : NULL;
}

static const char *find_program(struct arena *arena, const struct call *call)
{
    if (call->lookup == LOOKUP_SEARCH)
        return search_program(arena, call->asked.file, envp_value(environ, "PATH"));
    return call->lookup == LOOKUP_PATH && is_runnable(call->asked.file) ? call->asked.file : NULL;
}

static void go_direct(struct departure *departure, const struct turn *turn, struct edit *edit)
{
    turn_enforce_all(turn, edit);
    turn_conclude(turn, edit);
    departure->start.envp = edit_finish(edit);
}

static void go_by_helper(struct departure *departure, struct turn *turn, struct edit *edit)
{
    const char *path = find_program(edit->arena, departure->call);
    if (path && (departure->lacks_helper || !helper_is_present(departure->name))) {
        departure->lacks_helper = true;
        state_settle(&turn->next, path, 0);
        go_direct(departure, turn, edit);
        return;
    }

    /* The turn is taken again from this state: by the helper, or else on arrival. A program that
     * cannot be found is left to the real function, for the caller needs its error. */
    edit_set_state(edit, &process.chain.state);
    if (path) {
        departure->start.file = path;
        departure->start.argv = helper_argv(edit->arena, departure->name, &departure->start);
        departure->start.file = process.chain.plan.helper;
    } else {
        turn_enforce_all(turn, edit);
    }
    departure->start.envp = edit_finish(edit);
}

static void prepare(struct departure *departure, struct arena *arena)
{
    const struct chain *chain = &process.chain;
    const struct start *asked = &departure->call->asked;
    struct edit edit;
    if (!edit_begin(&edit, chain, arena, asked->envp))
        return;
    const char *disable = edit.given[VARIABLE_DISABLE], *plan = edit.given[VARIABLE_PLAN];
    if (disable && disables(entry_value(disable))) {
        departure->start.envp = envp_without_chain(arena, asked->envp);
        return;
    }
    /* Any other plan is stale: Hydra lays mpiexec's environment over a remote rank's. */
    if (plan && plan_extends(plan, chain->variables[VARIABLE_PLAN].remembered))
        return;
    struct turn turn = turn_decide(chain, departure->name, asked->envp);
    if (turn.program.kind == PROGRAM_HELPER)
        return;

    edit_restore(&edit, current_environment(departure->call), turn.below_rank);
    bool needs_helper = turn_needs_helper(chain, &turn);
    if (needs_helper)
        go_by_helper(departure, &turn, &edit);
    else
        go_direct(departure, &turn, &edit);

    departure->leaves_user = chain->state.flags & STATE_ROOT &&
                             (needs_helper || edit_changed_values(&edit)) &&
                             SYSTEM_CALL(SYS_getuid, 0) != 0;
    if (departure->leaves_user)
        departure->start =
            (struct start){asked->file, asked->argv, envp_without_chain(arena, asked->envp)};
}

static bool prepare_and_perform(struct arena *arena, void *context)
{
    struct departure *departure = context;
    const struct call *call = departure->call;
    departure->start = call->asked;
    prepare(departure, arena);
    if (arena->full)
        return false;

    if (departure->leaves_user)
        SAY("nothing was passed on to ", departure->name, ", which runs as another user");
    departure->error = call->perform(call, &departure->start);
    if (departure->error == E2BIG && departure->start.envp != call->asked.envp) {
        SAY("nothing was restored for ", departure->name, ": too large for the kernel");
        departure->error = call->perform(call, &call->asked);
    }
    return true;
}

int depart(const struct call *call)
{
    if (!process.in_chain || !call->asked.file)
        return call->perform(call, &call->asked);

    struct departure departure = {.call = call, .name = text_base_name(call->asked.file)};
    if (with_scratch(prepare_and_perform, &departure))
        return departure.error;
    SAY("nothing was restored for ", departure.name, ": out of memory");
    return call->perform(call, &call->asked);
}
