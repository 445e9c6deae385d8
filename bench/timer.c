/*
 * timer [-u] PROGRAM [ARGUMENT]...: whenever ./race asks, spawns and reaps PROGRAM and tells the
 * time. With -u it leaves out LD_PRELOAD, ENVPROP_*, NCCL_* and LIST, for a hook to restore.
 */
#include "timer.h"

#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static char **scrubbed_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **envp = calloc(count + 1, sizeof *envp);
    for (size_t i = 0; i < count; i++)
        if (fnmatch("@(LD_PRELOAD=|ENVPROP_|NCCL_|LIST=)*", environ[i], FNM_EXTMATCH))
            envp[kept++] = environ[i];
    return envp;
}

int main(int argc, char *argv[])
{
    bool scrubs = argc > 1 && !strcmp(argv[1], "-u");
    char **command = argv + 1 + scrubs, **envp = scrubs ? scrubbed_environment() : environ, request;
    if (!*command || fcntl(TIMER_LINE, F_SETFD, FD_CLOEXEC))
        errx(2, "this is started by race");
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    while (read(TIMER_LINE, &request, 1) == 1) {
        int64_t time = now();
        pid_t child;
        int status;
        if (posix_spawnp(&child, command[0], NULL, NULL, command, envp) ||
            waitpid(child, &status, 0) < 0 || status)
            errx(1, "%s failed", command[0]);
        time = now() - time;
        if (write(TIMER_LINE, &time, sizeof time) < 0)
            break;
    }
    return 0;
}
