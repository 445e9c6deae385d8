#include "run/why.h"

#include <ftw.h>

#include <stdlib.h>
#include <string.h>

#include <unistd.h>

#include "base/names.h"
#include "common/describe.h"
#include "common/memory.h"
#include "common/parent.h"
#include "plan/secrets.h"
#include "request/secrets.h"
#include "trace/load.h"
#include "trace/why.h"

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

/* What follows the rules in the suggested call. NULL if that would show a secret. */
static const char *rest_of_call(const struct request *request, char *const command[])
{
    struct words words = {0};
    struct plan plan = request_as_plan(request);
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        const char *setting =
            describe_item(&plan, &(struct rule){.kind = it->kind, .text = it->text});
        if (setting && !kind_is_rule(it->kind) && !it->is_hidden)
            words_add(&words, setting);
    }
    for (; *command; command++) {
        if (is_secret(&plan, *command))
            return NULL;
        words_add(&words, shell_quoted(*command));
    }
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

static void report(const struct request *request, char *const command[], bool has_failed)
{
    struct words folders = {0};
    words_add(&folders, request->run_folder);
    struct trace trace;
    if (!trace_load(&trace, &folders)) {
        notice("--why: nothing could be recorded in %s", request->run_folder);
        return;
    }
    if (has_users_rules(request))
        notice("--why only observes, so no rule was applied. To test rules, use --trace DIR and "
               "then envprop-trace --why");
    bool is_queued = trace_awaits_queued_job(&trace, has_failed);
    for (size_t i = 0; i < request->why.count; i++) {
        if (!is_queued || trace_has_ranks(&trace))
            why_report(stderr, &trace, request->why.at[i], rest_of_call(request, command));
        if (is_queued)
            notice("a job is queued. Once it has run:  envprop-trace --why %s %s",
                   request->why.at[i], shell_quoted(request->run_folder));
    }
    if (!is_queued && !request->trace_folder) {
        nftw(request->run_folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
        rmdir(format("%s/.envprop", getenv("HOME")));
    }
}

void stay_for_why(const struct request *request, char *const command[])
{
    int status;
    if (!stay_as_parent(&status))
        return;
    report(request, command, status != 0);
    end_as_child(status);
}
