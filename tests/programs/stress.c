/*
 * stress COUNT PROGRAM ARGUMENT: starts PROGRAM with an empty environment COUNT times from 16
 * threads, by posix_spawn, vfork and fork, while others call setenv and malloc. Then prints on
 * standard error by how many KiB its address space has grown since the first tenth.
 */
#include <err.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SPAWNERS = 16
};

static char **words;
static long starts_each;
static pthread_barrier_t pause_line;

static void start_once(long way)
{
    static char *empty[] = {NULL};
    pid_t child = -1;
    int status = -1;
    if (way == 0) {
        if (posix_spawn(&child, words[0], NULL, NULL, words, empty))
            child = -1;
    } else if (way == 1) {
        child = vfork();
    } else {
        child = fork();
    }
    if (child == 0) {
        execve(words[0], words, empty);
        _exit(1);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        errx(1, "a start by way %ld failed", way);
}

/* It lives on while the size is measured, so that its stack counts both times. */
static void *spawn(void *unused)
{
    for (long done = 1; done <= starts_each; done++) {
        start_once(done % 3);
        if (done == starts_each / 10 || done == starts_each) {
            pthread_barrier_wait(&pause_line);
            pthread_barrier_wait(&pause_line);
        }
    }
    return unused;
}

/* Each new name moves environ, and frees the old one. */
static void *change_environment(void *unused)
{
    for (unsigned round = 0;; round++) {
        char name[16];
        snprintf(name, sizeof name, "APP_%u", round % 64);
        if (round / 64 % 2 ? unsetenv(name) : setenv(name, "value", 1))
            return unused;
        usleep(50);
    }
}

static void *allocate_and_free(void *unused)
{
    for (size_t round = 0;; round++) {
        void *volatile block = malloc(round % 4096 + 1);
        if (!block)
            return unused;
        free(block);
        usleep(50);
    }
}

static long size_at_pause(void)
{
    char pages[32] = "";
    pthread_barrier_wait(&pause_line);
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(pages, sizeof pages, file) || fclose(file))
        err(1, "statm");
    pthread_barrier_wait(&pause_line);
    return strtol(pages, NULL, 10) * (getpagesize() / 1024);
}

int main(int argc, char *argv[])
{
    if (argc < 4 || strtol(argv[1], NULL, 10) < 10L * SPAWNERS) /* the first tenth warms up */
        return 2;
    starts_each = strtol(argv[1], NULL, 10) / SPAWNERS;
    words = argv + 2;
    mallopt(M_ARENA_MAX, 1);
    pthread_barrier_init(&pause_line, NULL, SPAWNERS + 1);
    pthread_t thread;
    pthread_create(&thread, NULL, change_environment, NULL);
    pthread_create(&thread, NULL, allocate_and_free, NULL);
    for (int i = 0; i < SPAWNERS; i++)
        pthread_create(&thread, NULL, spawn, NULL);
    long before = size_at_pause();
    fprintf(stderr, "%ld\n", size_at_pause() - before);
    return 0;
}
