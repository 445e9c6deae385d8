#include "bisect/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "trace/load.h"
#include "trace/running.h"

enum {
    LEAST_SECONDS = 20,     /* that a trial may take, */
    TIMES_THE_LONGEST = 10, /* or this many times as long as any before */
    SECONDS_TO_END = 3,
};

static sigset_t awaited, before;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void trials_begin(void)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action;
    sigemptyset(&awaited);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (!sigaction(signals[i], NULL, &action) &&
            (action.sa_handler != SIG_IGN || signals[i] != SIGHUP))
            sigaddset(&awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
}

static pid_t start(const struct trials *trials, const struct words *options, const char *output)
{
    int file = open(output, O_WRONLY | O_CREAT | O_APPEND, 0600);
    pid_t child = file < 0 ? -1 : fork();
    if (child < 0)
        fail("--bisect: %s: %s", output, strerror(errno));
    if (child) {
        close(file);
        return child;
    }
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &before, NULL);
    dup2(file, STDOUT_FILENO);
    move_descriptor(file, STDERR_FILENO);
    move_descriptor(open("/dev/null", O_RDONLY), STDIN_FILENO);
    trials->start(options, trials->context);
    _exit(STATUS_FAILED);
}

static struct trace *trace_in(const char *folder)
{
    struct trace *trace = allocate(sizeof *trace);
    return trace_load(trace, &(struct words){(const char *[]){folder, NULL}, 1}) ? trace : NULL;
}

/* A submission, or an srun or salloc that has no allocation yet; or NULL. */
static const struct node *waiting_in_queue(const struct trace *trace)
{
    for (size_t i = 1; trace && i < trace->node_count; i++) {
        const struct node *it = &trace->nodes[i];
        bool asks = hop_nature(it->bridge) == HOP_QUEUE || it->bridge == BRIDGE_SRUN ||
                    text_equal(node_name(trace, it), "salloc"),
             has_begun = false;
        for (uint32_t child = it->first_child; child; child = trace->nodes[child].next_sibling)
            has_begun |= trace->nodes[child].kind != RECORD_FORK || trace->nodes[child].first_child;
        if (asks && !has_begun && !it->status && !it->end && !it->has_failed)
            return it;
    }
    return NULL;
}

/* Returns the signal that came first: SIGCHLD once the child has ended, or 0 after that many
 * seconds. */
static int await(pid_t child, double seconds, int *status)
{
    for (double end = now() + seconds; waitpid(child, status, WNOHANG) != child;) {
        int signal = sigtimedwait(&awaited, NULL, &(struct timespec){1, 0});
        if (signal > 0 ? signal != SIGCHLD : now() >= end)
            return signal > 0 ? signal : 0;
    }
    return SIGCHLD;
}

static void name_queued_job(const struct trace *trace, const struct node *submission,
                            const char *output)
{
    const char *text = read_file(output, SIZE_MAX).at, *id = NULL;
    for (const char *at = text; at && (at = strcasestr(at, "job ")); at++)
        id = strspn(at + 4, "0123456789") ? at + 4 : id;
    id = id || !text || !strspn(text, "0123456789") ? id : text;
    remark("%s has left %s in the queue", node_name(trace, submission),
           id ? format("job %.*s", (int)strspn(id, "0123456789"), id) : "a job");
}

/* Only the ids that a scheduler has given to this trial's own programs count. */
static void cancel_jobs(const struct trace *trace)
{
    struct words ids = {0};
    uint32_t variable = variable_named(trace, "SLURM_JOB_ID");
    for (const struct node *it = trace->nodes + 1; it < trace->nodes + trace->node_count; it++) {
        const struct node *parent = &trace->nodes[it->parent];
        for (uint32_t i = 0;
             parent->bridge == BRIDGE_SBATCH && it->kind == RECORD_NEW && i < it->fact_count; i++)
            if (it->facts[i].subject == variable && it->facts[i].tag == TAG_SET && !it->end_time)
                WORDS_ADD(&ids, trace_value(trace, variable, it->facts[i].hash));
        if (hop_nature(parent->bridge) == HOP_QUEUE && parent->bridge != BRIDGE_SBATCH &&
            !parent->status)
            remark("the job of %s may still run on %s", node_name(trace, parent),
                   trace_text(trace, it->host));
    }
    words_insert(&ids, 0, "scancel");
    if (ids.count > 1)
        output_of("scancel", &ids, &(struct words){(const char **)environ, vector_count(environ)});
}

/* A launcher is given time to end its ranks. Not every one does, and ssh leaves its command
 * running. */
static void end_trial(pid_t child, const char *folder, const char *output)
{
    int status;
    struct trace *trace = trace_in(folder);
    const struct node *waiting = waiting_in_queue(trace);
    kill(-child, SIGTERM);
    bool has_ended = await(child, SECONDS_TO_END, &status) == SIGCHLD;
    kill(-child, SIGKILL);
    if (!has_ended)
        waitpid(child, &status, 0);
    if (waiting && hop_nature(waiting->bridge) == HOP_QUEUE)
        name_queued_job(trace, waiting, output);
    if ((trace = trace_in(folder))) {
        cancel_jobs(trace);
        end_processes(trace, folder);
    }
}

struct trial trial_run(struct trials *trials, struct words options)
{
    const char *folder = format("%s/run-%d", trials->folder, ++trials->count);
    struct trial trial = {.output = format("%s.txt", folder)};
    WORDS_ADD(&options, "--trace", folder);
    double begun = now(), patience = TIMES_THE_LONGEST * trials->longest;
    pid_t child = start(trials, &options, trial.output);
    patience = patience < LEAST_SECONDS ? LEAST_SECONDS : patience;
    int signal;
    /* Time in a queue does not count, so a job that has just left one gets all its time. */
    for (bool was_waiting = false, is_waiting; !(signal = await(child, patience, &trial.status));
         was_waiting = is_waiting)
        if (!(is_waiting = trials->count == 1 || waiting_in_queue(trace_in(folder))) &&
            !was_waiting)
            break;
    trials->has_failed |= signal != SIGCHLD || trial.status;
    if (signal != SIGCHLD) {
        end_trial(child, folder, trial.output);
        trial.outcome = signal ? TRIAL_INTERRUPTED : TRIAL_TOO_LONG;
        return trial;
    }
    trials->longest = now() - begun > trials->longest ? now() - begun : trials->longest;
    trial.outcome = trial.status ? TRIAL_FAILED : TRIAL_PASSED;
    trial.trace = trace_in(folder);
    return trial;
}

static const struct submitter {
    const char *program, *flag;
    glob_set signs; /* in its words, or in its script */
} submitters[] = {
    {"sbatch", "--wait",
     SET("*--wait", "*--wait[!-]*", "-W", "-[A-Za-z]W", "-W[A-Za-z]", "*#SBATCH*-W*")},
    {"qsub", "-sync y, or with PBS -W block=true", SET("*-sync*", "*block=[tT]*")},
    {"bsub", "-K", SET("-K", "-I*", "*#BSUB*-K*")},
    {"condor_submit", NULL, NULL},
};

void refuse_without_wait(const char *program)
{
    const char *flag = text_equal(program, "flux") ? "--wait" : NULL;
    for (size_t i = 0; i < COUNT_OF(submitters); i++)
        flag = text_equal(program, submitters[i].program) ? submitters[i].flag : flag;
    fail("--bisect judges by the exit status, but %s returns before its job has run; %s", program,
         flag ? format("give it %s", flag) : "call it from a script that waits for the job");
}

void refuse_submission_without_wait(char *const command[])
{
    for (const struct submitter *it = submitters; it < submitters + COUNT_OF(submitters); it++) {
        bool waits = !text_equal(text_base_name(*command), it->program) || getenv("SBATCH_WAIT");
        for (char *const *word = command + 1; *word && !waits; word++) {
            const char *script = descriptor_named(*word) < 0 ? peek_file(*word, 1 << 20).at : NULL;
            waits = set_has(it->signs, span_of(*word)) ||
                    (script && set_has(it->signs, span_of(script)));
        }
        if (!waits)
            refuse_without_wait(it->program);
    }
}
