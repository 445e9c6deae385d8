/*
 * timer [-i] PROGRAM [ARGUMENT]...: whenever ./race asks, spawns and reaps PROGRAM and tells the
 * time. With -i it passes an empty environment, which a hook has to restore.
 */
#include "timer.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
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

int main(int argc, char *argv[])
{
    bool empties = argc > 1 && !strcmp(argv[1], "-i");
    char **command = argv + 1 + empties, *empty[] = {NULL}, request;
    if (!*command || fcntl(TIMER_LINE, F_SETFD, FD_CLOEXEC))
        errx(2, "this is started by race");
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    while (read(TIMER_LINE, &request, 1) == 1) {
        int64_t time = now();
        pid_t child;
        int status;
        if (posix_spawnp(&child, command[0], NULL, NULL, command, empties ? empty : environ) ||
            waitpid(child, &status, 0) < 0 || status)
            errx(1, "%s failed", command[0]);
        time = now() - time;
        if (write(TIMER_LINE, &time, sizeof time) < 0)
            break;
    }
    return 0;
}
