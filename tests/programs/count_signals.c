/*
 * Appends "ready" to the file $SIGNAL_LOG, and then the number of each SIGTERM, SIGINT and SIGUSR1
 * that it gets. It exits 0 a while after the first. With $OWN_GROUP it first leaves its process
 * group, as timeout does. It also answers the questions that envprop asks of ssh and qsub.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char *argv[])
{
    if (argc > 1 && !strcmp(argv[1], "--version"))
        return puts("pbs_version = 23") < 0;
    if (argc > 1 && !strcmp(argv[1], "-G"))
        return 1;
    if (getenv("OWN_GROUP"))
        setpgid(0, 0);
    sigset_t counted;
    sigemptyset(&counted);
    sigaddset(&counted, SIGTERM);
    sigaddset(&counted, SIGINT);
    sigaddset(&counted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &counted, NULL);

    const char *path = getenv("SIGNAL_LOG");
    int log = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : STDOUT_FILENO;
    dprintf(log, "ready\n");
    struct timespec limit = {.tv_sec = 20};
    for (int signal; (signal = sigtimedwait(&counted, NULL, &limit)) > 0;) {
        dprintf(log, "%d\n", signal);
        limit = (struct timespec){.tv_nsec = 800000000};
    }
    return 0;
}
