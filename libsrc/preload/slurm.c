#include "preload/slurm.h"

#include "base/names.h"
#include "base/proc.h"
#include "base/syscall.h"
#include "preload/depart.h"
#include "preload/next.h"
#include "preload/scratch.h"
#include "preload/self.h"

bool is_slurm_script(char *const envp[])
{
    if (!(process.view.state.flags & STATE_CROSSED))
        return false;
    const char *context = envp_value(envp, "SLURM_SCRIPT_CONTEXT");
    if (!context || !text_equal(context, "prolog_task"))
        return context && text_equal(context, "epilog_task");
    /* The task inherits that value. During the prolog, its process is still slurmstepd. */
    int32_t task = text_to_index(envp_value(envp, "SLURM_TASK_PID"));
    return task > 0 && task != SYSTEM_CALL(SYS_getpid, 0) &&
           process_is_named(task, SET("slurmstepd*"));
}

struct script {
    const char *name;
    char *const *envp;
};

static bool become_helper(struct arena *arena, void *context)
{
    const struct script *script = context;
    struct start start = {0};
    char *const *argv = self_describe(arena, &start)
                            ? helper_argv(arena, HELPER_PROLOG, script->name, &start)
                            : NULL;
    if (argv && !arena->full)
        SYSTEM_CALL(SYS_execve, (long)argv[0], (long)argv, (long)script->envp);
    return !arena->full;
}

void hand_over_slurm_script(const char *name, char *const argv[], char *const envp[])
{
    /* Slurm 24.11 starts each script through a copy of slurmstepd, which then becomes it. */
    bool is_slurms_own = vector_count(argv) > 1 && text_equal(argv[1], "slurm_script_launcher");
    if (!is_slurms_own && envp_value(envp, PROLOG_VARIABLE))
        with_scratch(become_helper, &(struct script){name, envp});
}

void hand_over_slurm_task(int argc, char **argv, char *const envp[])
{
    const char *helper = process.view.plan.helper;
    if (!runs_on_glibc() || argc <= SHIM_NAME_PLACE + 1 || !text_equal(argv[0], SHIM_SHELL) ||
        !text_equal(argv[SHIM_NAME_PLACE], SHIM_NAME))
        return;
    /* The two words before the command make room for the helper's. */
    char **words = argv + SHIM_NAME_PLACE - 1, *script = words[0], *name = words[1];
    words[0] = (char *)helper;
    words[1] = (char *)HELPER_TASK;
    SYSTEM_CALL(SYS_execve, (long)helper, (long)words, (long)envp);
    words[0] = script;
    words[1] = name;
}
