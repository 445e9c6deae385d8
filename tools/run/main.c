/* envprop-run: turns options and files into a plan, and hands COMMAND to the helper. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "plan/decision.h"
#include "run/compile.h"
#include "run/installation.h"
#include "run/options.h"
#include "run/preloads.h"
#include "run/secrets.h"
#include "run/tracing.h"
#include "run/why.h"

static const struct plan *load_outer(struct view *view)
{
    if (!getenv(PLAN_VARIABLE))
        return NULL;
    enum decoded decoded = view_load(view, shared_arena(), environ);
    check_arena();
    if (decoded != DECODED_WHOLE)
        fail("%s", view_fault(decoded));
    return &view->plan;
}

static void begin_chain(struct request *request)
{
    request_add_own(request, ITEM_LIBRARY, installation()->library);
    request_add_own(request, ITEM_HELPER, installation()->helper);
    request_add_own(request, ITEM_RUN_ID, unique_word());
    request_add(request,
                (struct directive){ITEM_KEEP, .text = ALWAYS_KEPT, .origin.where = BUILT_IN});
    unsetenv(STATE_VARIABLE);
}

/* What some rules need besides themselves. */
static void add_settings_for_rules(struct request *request)
{
    const char *home = getenv("HOME");
    if (request->names_launches && !request->observes)
        request_add_own(request, ITEM_LAUNCH_FOLDER,
                        home && *home == '/' ? format("%s/.envprop/launches", home) : "");
    bool needs_canary = false;
    for (size_t i = 0; i < request->count; i++)
        needs_canary |= request->directives[i].kind == ITEM_ALL;
    if (needs_canary && !request->observes && !(request->outer && request->outer->canary))
        request_add_own(request, ITEM_CANARY, format("X%.8s" CANARY_SUFFIX "=1", unique_word()));
}

static void require(const char *path, int access_mode)
{
    if (access(path, access_mode))
        fail("the installation is not whole: %s: %s", path, strerror(errno));
}

int main(int argc, char *argv[])
{
    message_source = "envprop-run";
    struct words env = words_from(environ);
    unpack_private_file(&env); /* as a job's wrapper, it comes before the helper */
    environ = (char **)words_vector(&env);
    struct view outer = {0};
    struct request request = {.outer = load_outer(&outer)};
    if (!request.outer)
        begin_chain(&request);
    add_inherited_preloads(&request);
    char **command = argv + options_parse(&request, argc, argv);

    const char *library = request.outer ? request.outer->library : installation()->library;
    const char *helper = request.outer ? request.outer->helper : installation()->helper;
    tracing_complete(&request);
    add_settings_for_rules(&request);
    note_copied_secrets(&request);
    add_own_library(&request, library);
    const char *plan = compile_plan(&request, getenv(PLAN_VARIABLE));
    if (request.dry_run) {
        print_rules(&request, plan);
        int status = fflush(stdout) ? STATUS_FAILED : 0;
        if (*command) /* MPI users type -n 4 by habit */
            notice("-n is --dry-run, so %s was not started", shell_quoted(*command));
        return status;
    }
    if (!*command)
        fail("no COMMAND to run; see envprop-run --help");
    if (disables(getenv(DISABLE_VARIABLE))) {
        execvp(command[0], command);
        fail_to_start(command[0], errno);
    }

    require(library, R_OK);
    require(helper, X_OK);
    if (request.why.count)
        stay_for_why(&request, command);
    if (request.run_folder)
        tracing_leave_outer(&request, &outer);
    setenv(PLAN_VARIABLE, plan, 1);
    struct words helper_argv = {0};
    WORDS_ADD(&helper_argv, helper, HELPER_COMMAND);
    words_add_all(&helper_argv, command);
    execv(helper, words_vector(&helper_argv));
    fail_to_start(command[0], errno);
}
