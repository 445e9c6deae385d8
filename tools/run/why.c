#include "run/why.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/names.h"
#include "common/describe.h"
#include "common/memory.h"
#include "plan/secrets.h"
#include "request/secrets.h"
#include "trace/load.h"
#include "trace/why.h"

/* The terminal signals COMMAND too; what a process sends here is passed on. */
static int await_command(pid_t child, const sigset_t *signals)
{
    int status = 0;
    for (siginfo_t info; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
            (info.si_code <= 0 || info.si_signo == SIGALRM))
            kill(child, info.si_signo);
    return status;
}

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
    static const int for_job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals, before;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(for_job_control); i++)
        sigdelset(&signals, for_job_control[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        fail("--why: %s", strerror(errno));
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }

    int status = await_command(child, &signals);
    report(request, command, status != 0);
    end_as_child(status);
}
