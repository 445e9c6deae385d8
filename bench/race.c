/*
 * race ROUNDS LABEL COMMAND [LABEL COMMAND]...
 * Each COMMAND is a shell line that ends up running ./timer. The timers take turns, in a new order
 * each round. Prints the mean of the middle half of each one's times, and its ratio to the first
 * one's.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timer.h"

struct runner {
    const char *label;
    int line;
    int64_t *times;
};

static int start_timer(const char *command)
{
    int ends[2];
    pid_t child;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (child = fork()) < 0)
        err(1, "%s", command);
    if (child == 0) {
        dup2(ends[1], TIMER_LINE);
        fcntl(TIMER_LINE, F_SETFD, 0);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        err(1, "sh");
    }
    close(ends[1]);
    return ends[0];
}

static int64_t time_once(const struct runner *runner)
{
    int64_t time = 0;
    if (write(runner->line, "", 1) != 1 || read(runner->line, &time, sizeof time) != sizeof time)
        errx(1, "%s: failed", runner->label);
    return time;
}

static int compare_times(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left, second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

/* Steadier than the median where times fall into clusters, as a launch's do. */
static double middle_mean(int64_t times[], size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    size_t skipped = count / 4;
    double sum = 0;
    for (size_t i = skipped; i < count - skipped; i++)
        sum += (double)times[i];
    return sum / (double)(count - 2 * skipped);
}

static void run_round(struct runner runners[], size_t count, size_t round)
{
    size_t *order = calloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)lrand48() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        runners[order[i]].times[round] = time_once(&runners[order[i]]);
    free(order);
}

int main(int argc, char *argv[])
{
    size_t rounds = argc > 3 ? strtoul(argv[1], NULL, 10) : 0, count = (size_t)(argc - 2) / 2;
    if (!rounds)
        errx(2, "usage: race ROUNDS LABEL COMMAND [LABEL COMMAND]...");
    struct runner *runners = calloc(count, sizeof *runners);
    for (size_t i = 0; i < count; i++) {
        runners[i] = (struct runner){argv[2 + 2 * i], start_timer(argv[3 + 2 * i]),
                                     calloc(rounds, sizeof(int64_t))};
        time_once(&runners[i]); /* fills the caches */
    }
    for (size_t round = 0; round < rounds; round++)
        run_round(runners, count, round);

    for (size_t i = 0; i < count; i++) {
        double time = middle_mean(runners[i].times, rounds);
        printf("  %-52s %6.3f  %10.3f ms\n", runners[i].label,
               time / middle_mean(runners[0].times, rounds), time / 1e6);
        close(runners[i].line);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
