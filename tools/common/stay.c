#include "common/stay.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/names.h"
#include "common/message.h"

/* The terminal signals the command too; what a process sends here is passed on. */
static int await_command(pid_t child, const sigset_t *signals)
{
    int status = 0;
    for (siginfo_t info; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
            (info.si_code <= 0 || info.si_signo == SIGALRM))
            kill(child, info.si_signo);
    return status;
}

bool stay_as_parent(int *status)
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
        fail("cannot start a process: %s", strerror(errno));
    if (child) {
        *status = await_command(child, &signals);
        return true;
    }
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return false;
}
