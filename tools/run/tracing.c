#include "run/tracing.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/describe.h"
#include "common/message.h"
#include "common/unique.h"
#include "core/names.h"
#include "run/rules.h"
#include "system/tracefile.h"
#include "trace/load.h"
#include "trace/why.h"

void note_trace(struct request *request, struct directive given)
{
    struct stat status;
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    if (!stat(path_from(&given.origin, given.text), &status) && !S_ISDIR(status.st_mode))
        fail("%s: %s: %s", given.origin.where, given.text, strerror(ENOTDIR));
    request->trace_folder = path_from(&given.origin, given.text);
}

void note_observe(struct request *request, struct directive given)
{
    (void)given;
    request->observes = true;
}

void note_why(struct request *request, struct directive given)
{
    check_variable_name(&given);
    words_add(&request->why, given.text);
    request->observes = true;
}

/* Names sort by time, and a second run into the same folder stays apart from the first. */
static const char *name_for_run(void)
{
    struct timeval now;
    char date[sizeof "20260101-235959"];
    gettimeofday(&now, NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
    return format("%s.%06ld-%.6s", date, (long)now.tv_usec, unique_word());
}

static void add_own(struct request *request, char kind, const char *text)
{
    request_add(request,
                (struct directive){
                    .kind = kind, .text = text, .is_hidden = true, .origin.where = "built in"});
}

void tracing_complete(struct request *request)
{
    request->selector = NULL;
    /* A rule that is only observed has its variable's values recorded. */
    for (size_t i = 0; i < request->why.count; i++)
        add_own(request, ITEM_KEEP, request->why.at[i]);
    for (size_t i = 0; request->observes && i < request->count; i++)
        if (kind_is_rule(request->directives[i].kind))
            request->directives[i].flags |= RULE_OBSERVED;
    if (request->observes && !request->outer)
        add_own(request, ITEM_OBSERVE, "");

    const char *folder = request->trace_folder, *home = getenv("HOME");
    if (!folder && request->why.count && (!home || home[0] != '/'))
        fail("--why: HOME is not set; name a folder that all hosts share with --trace");
    if (!folder && !request->why.count)
        return;
    request->run_folder =
        format("%s/%s", folder ? folder : format("%s/.envprop", home), name_for_run());
    if (strlen(request->run_folder) > MAX_TRACE_FOLDER_SIZE)
        fail("--trace: the folder's path is too long");
    add_own(request, ITEM_TRACE_FOLDER, request->run_folder);
    add_own(request, ITEM_TRACE_KEY, unique_word());
}

/* The terminal signals COMMAND too; what a process sends here alone is passed on. */
static int await_command(pid_t child, const sigset_t *signals)
{
    int status = 0;
    for (siginfo_t info; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD && info.si_code <= 0)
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

static void report(const struct request *request, char *const command[])
{
    struct words folders = {0}, words = words_from(command);
    words_add(&folders, request->run_folder);
    struct trace trace;
    if (!trace_load(&trace, &folders)) {
        notice("--why: nothing could be recorded in %s", request->run_folder);
        return;
    }
    bool is_queued = trace_awaits_queued_job(&trace);
    for (size_t i = 0; i < request->why.count; i++) {
        if (is_queued)
            notice("the job is queued. Once it has run:  envprop-trace --why %s %s",
                   request->why.at[i], shell_quoted(request->run_folder));
        else
            why_report(stderr, &trace, request->why.at[i], describe_command(&words));
    }
    if (!is_queued && !request->trace_folder) {
        nftw(request->run_folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
        rmdir(format("%s/.envprop", getenv("HOME")));
    }
}

void tracing_stay_for_why(const struct request *request, char *const command[])
{
    static const int passed_on[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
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
    report(request, command);
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}
