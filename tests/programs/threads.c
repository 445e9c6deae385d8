/* threads MODE: starts shells while a second thread sets variables ("set") or starts programs
 * ("spawn"); or from a thread that outlives the first ("outlive"). */
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 150
};

static atomic_bool is_over;

static void *set_variables(void *unused)
{
    for (unsigned i = 0; !is_over; i++) {
        char name[32];
        snprintf(name, sizeof name, "ADDED_%u", i % 3000);
        if (i / 3000 % 2)
            unsetenv(name);
        else
            setenv(name, "1", 1);
    }
    return unused;
}

static void *list_descriptors(void *unused)
{
    const char *argv[] = {"ls", "-l", "/proc/self/fd", NULL};
    for (pid_t child; !is_over && !posix_spawnp(&child, *argv, NULL, NULL, (char **)argv, environ);)
        waitpid(child, NULL, 0);
    return unused;
}

static void *outlive_main(void *unused)
{
    (void)unused;
    usleep(100000);
    exit(system("echo $FOO") != 0);
}

int main(int argc, char *argv[])
{
    pthread_t other;
    unsetenv("FOO");
    if (argc > 1 && !strcmp(argv[1], "outlive") &&
        !pthread_create(&other, NULL, outlive_main, NULL))
        pthread_exit(NULL);
    pthread_create(&other, NULL,
                   argc > 1 && !strcmp(argv[1], "set") ? set_variables : list_descriptors, NULL);
    int delivered = 0;
    for (int i = 0; i < ROUNDS; i++) {
        FILE *stream = i % 2 ? popen("test \"$FOO\"", "r") : NULL;
        delivered += !(stream ? pclose(stream) : system("test \"$FOO\""));
    }
    is_over = 1;
    pthread_join(other, NULL);
    return printf("%d of %d\n", delivered, ROUNDS) < 0;
}
