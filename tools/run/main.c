/* envprop-run: turns options and files into a plan, and hands COMMAND to the helper. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bisect/bisect.h"
#include "common/io.h"
#include "common/memory.h"
#include "request/begin.h"
#include "request/compile.h"
#include "request/copied.h"
#include "request/save.h"
#include "run/options.h"
#include "run/retype.h"
#include "run/verdict.h"
#include "trace/reference.h"

struct job {
    struct request request;
    char **command;
};

static void load_reference(struct request *request)
{
    if (!request->against)
        return;

    struct plan *rules = allocate(sizeof *rules);
    *rules = request_as_plan(request);
    request->reference = reference_load(request->against, rules);
    request->watched_names = reference_names(request->reference);
}

_Noreturn static void start(struct job *job)
{
    const char *plan = request_complete(&job->request);
    request_check_start(&job->request, job->command);
    if (!job->request.outer)
        sweep_abandoned_runs();
    if (request_reports(&job->request))
        stay_for_report(&job->request, job->command);
    request_start(&job->request, plan, job->command);
}

static void start_trial(const struct words *options, void *context)
{
    struct job *job = context;
    job->request.diffs = true;
    options_add(&job->request, options);
    start(job);
}

static int run_trials(struct job *job)
{
    struct request *request = &job->request;
    const char *home = getenv("HOME");
    if (!request->trace_folder && (!home || *home != '/'))
        fail("HOME is not set, and --bisect needs records; name a folder that all hosts share with "
             "--trace");
    if (request->observes || disables(getenv(DISABLE_VARIABLE)))
        fail("--bisect needs its rules to apply; leave out --observe and " DISABLE_VARIABLE);
    refuse_submission_without_wait(job->command);
    struct trials trials = {start_trial, job,
                            .folder = format("%s/bisect-%.6s",
                                             request->trace_folder ? request->trace_folder
                                                                   : format("%s" OWN_FOLDER, home),
                                             unique_word())};
    if (!make_folders(trials.folder, 0700))
        fail("--bisect: %s: %s", trials.folder, strerror(errno));
    bool is_found =
        bisect(&trials, request->most_runs, retype(request, job->command), request->reference);
    if ((is_found || !trials.has_failed) && !request->trace_folder)
        remove_run(trials.folder);
    return !is_found;
}

int main(int argc, char *argv[])
{
    message_source = "envprop-run";
    struct job job = {.request = request_begin()};
    struct request *request = &job.request;
    char **copy = allocate(((size_t)argc + 1) * sizeof *copy);
    for (int i = 0; i < argc; i++)
        copy[i] = format("%s", argv[i]);
    int option_count = options_parse(request, argc, copy);
    job.command = copy + option_count;

    if (request->dry_run) {
        print_rules(request, request_complete(request));
        int status = fflush(stdout) ? STATUS_FAILED : 0;
        if (*job.command && !request->save_file) /* MPI users type -n 4 by habit */
            remark("-n is --dry-run, so %s was not started", shell_quoted(*job.command));
        return status;
    }
    if (request->save_file) {
        save_launch(request, request_complete(request), job.command);
        return 0;
    }
    if (!*job.command)
        fail("no COMMAND to run; see envprop-run --help");
    load_reference(request);
    if (request_reports(request))
        blank_values(argv, (size_t)option_count);
    if (request->most_runs)
        return run_trials(&job);
    start(&job);
}
