#include "run/verdict.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "run/retype.h"
#include "trace/load.h"
#include "trace/report.h"

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static const char *later_call(const struct questions *questions)
{
    struct words words = {0};
    for (size_t i = 0; i < questions->why.count; i++)
        WORDS_ADD(&words, "--why", typed_word(questions->why.at[i]));
    WORDS_ADD(&words, questions->diffs ? "--diff" : NULL);
    WORDS_ADD(&words, questions->checks ? "--check" : NULL);
    return words_join(&words, " ");
}

static bool has_users_rules(const struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        if (kind_is_rule(it->kind) && !it->is_hidden && !text_equal(it->origin.where, BUILT_IN) &&
            !text_equal(it->origin.where, INHERITED))
            return true;
    }
    return false;
}

/* Returns false if the check has failed. */
static bool tell(const struct request *request, char *const command[], bool has_failed)
{
    struct questions questions = {request->why, request->diffs, request->checks,
                                  .call = retype(request, command)};
    for (size_t i = 0; i < request->count; i++)
        questions.is_verbose |= request->directives[i].kind == ITEM_VERBOSE;
    struct words folders = {0};
    words_add(&folders, request->run_folder);
    struct trace trace;
    if (!trace_load(&trace, &folders)) {
        notice("%s: nothing could be recorded in %s", later_call(&questions), request->run_folder);
        return !request->checks;
    }
    if (request->observes && request->why.count && has_users_rules(request))
        notice(
            "--why alone only observes, so no rule was applied; with --check or --diff they are");
    bool is_queued = trace_awaits_queued_job(&trace, has_failed);
    struct report report = {0};
    if (!is_queued || trace_has_ranks(&trace)) {
        report = report_make(&trace, questions);
        print_report(stderr, &trace, &report);
    }
    if (is_queued) {
        notice("a job is queued. Once it has run:  envprop-trace %s %s", later_call(&questions),
               typed_word(request->run_folder));
    } else if (!request->trace_folder) {
        nftw(request->run_folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
        rmdir(format("%s" OWN_FOLDER, getenv("HOME")));
    }
    return !report.check.faults.count;
}

void stay_for_report(const struct request *request, char *const command[])
{
    int status;
    if (!stay_as_parent(&status))
        return;
    if (!tell(request, command, status != 0) && !status)
        exit(1);
    end_as_child(status);
}
