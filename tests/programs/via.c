/*
 * via WAY PROGRAM ARGUMENT: empties its own environment, then starts PROGRAM in that way.
 * Prints the error's name if that fails.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_execveat /* as in the headers of Linux 3.10, which are tested on x86-64 */
#define SYS_execveat 322
#endif
#include <wordexp.h>

typedef __typeof__(posix_spawn) spawn_function;

static const char *way;
static char **words;
static char *empty[] = {NULL};

static bool is(const char *name)
{
    return !strcmp(way, name);
}

_Noreturn static void report(int error)
{
    printf("%s\n", error == ENOENT ? "ENOENT" : error == EACCES ? "EACCES" : strerror(error));
    exit(1);
}

_Noreturn static void await_child(void)
{
    int status = 0;
    wait(&status);
    exit(WEXITSTATUS(status));
}

static void spawn_with(void *function)
{
    pid_t child;
    int error =
        (__extension__(spawn_function *) function)(&child, words[0], NULL, NULL, words, empty);
    if (error)
        report(error);
    await_child();
}

static void try_exec_family(void)
{
    const char *file = words[0];
    if (is("execve"))
        execve(file, words, empty);
    if (is("execv"))
        execv(file, words);
    if (is("execvp"))
        execvp(file, words);
    if (is("execvpe"))
        execvpe(file, words, empty);
    if (is("execl"))
        execl(file, file, words[1], (char *)NULL);
    if (is("execle"))
        execle(file, file, words[1], (char *)NULL, empty);
    if (is("execlp"))
        execlp(file, file, words[1], (char *)NULL);
    if (is("fexecve"))
        fexecve(open(file, O_RDONLY | O_CLOEXEC), words, empty);
    if (is("execveat")) {
        int (*function)(int, const char *, char **, char **, int);
        *(void **)&function = dlsym(RTLD_DEFAULT, "execveat");
        function(open("/", O_PATH | O_CLOEXEC), file + 1, words, empty, 0);
    }
    if (is("SYS_execve"))
        syscall(SYS_execve, file, words, empty);
    if (is("SYS_execveat"))
        syscall(SYS_execveat, AT_FDCWD, file, words, empty, 0);
}

static void try_shell_family(void)
{
    char line[4096];
    snprintf(line, sizeof line, is("wordexp") ? "\"$(%s %s)\"" : "%s %s", words[0], words[1]);
    if (is("system"))
        exit(WEXITSTATUS(system(line)));
    if (is("popen")) {
        FILE *stream = popen(line, "r");
        while (fgets(line, sizeof line, stream))
            fputs(line, stdout);
        exit(WEXITSTATUS(pclose(stream)));
    }
    wordexp_t result;
    if (is("wordexp") && !wordexp(line, &result, 0))
        exit(puts(result.we_wordv[0]) < 0);
}

static void exec_on_signal(int number)
{
    (void)number;
    execve(words[0], words, empty);
}

static void *exec_in_thread(void *envp)
{
    execvpe(words[0], words, envp);
    return NULL;
}

static void try_hard_places(char *envp[])
{
    if (is("vfork")) {
        if (vfork() == 0) {
            execve(words[0], words, empty);
            _exit(1);
        }
        await_child();
    }
    if (is("signal")) {
        const size_t guard = 65536, size = 8192;
        char *stack =
            mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(stack, guard, PROT_NONE);
        sigaltstack(&(stack_t){.ss_sp = stack + guard, .ss_size = size}, NULL);
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_handler = exec_on_signal, .sa_flags = SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    }
    if (is("small_stack")) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 16384);
        for (char **entry = envp; *entry; entry++)
            if (!strncmp(*entry, "FOO=", 4) || !strncmp(*entry, "LD_PRELOAD=", 11))
                *entry = (char *)"GONE=1";
        pthread_create(&thread, &attributes, exec_in_thread, envp);
        pthread_join(thread, NULL);
    }
}

static void try_odd_vectors(char *envp[])
{
    if (is("null_envp"))
        syscall(SYS_execve, words[0], words, NULL);
    if (is("null_argv"))
        syscall(SYS_execve, words[0], NULL, NULL);
    if (is("null_path"))
        syscall(SYS_execve, NULL, words, NULL);
    if (is("odd_entries"))
        execve(words[0], words, (char **)(const char *[]){"FOO", "", "=", "LD_PRELOAD", NULL});
    if (is("two_preloads"))
        execve(words[0], words,
               (char **)(const char *[]){"LD_PRELOAD=libm.so.6", "LD_PRELOAD=libdl.so.2", NULL});
    if (is("title")) {
        for (char **entry = envp; *entry; entry++)
            memset(*entry, 'x', strlen(*entry));
        execve(words[0], words, empty);
    }
    if (is("setenv")) {
        setenv("FOO", "new", 1);
        setenv("APP_NEW", "new", 1);
        execve(words[0], words, empty);
    }
}

int main(int argc, char *argv[], char *envp[])
{
    if (argc < 3)
        return 2;
    way = argv[1];
    words = argv + 2;
    environ = empty;
    try_exec_family();
    try_shell_family();
    try_hard_places(envp);
    try_odd_vectors(envp);
    if (is("old_posix_spawn"))
        spawn_with(dlvsym(RTLD_DEFAULT, "posix_spawn", "GLIBC_2.2.5"));
    if (is("posix_spawn") || is("posix_spawnp"))
        spawn_with(dlvsym(RTLD_DEFAULT, way, "GLIBC_2.15") ? dlvsym(RTLD_DEFAULT, way, "GLIBC_2.15")
                                                           : dlsym(RTLD_DEFAULT, way));
    if (is("pidfd_spawn") || is("pidfd_spawnp"))
        spawn_with(dlsym(RTLD_DEFAULT, way));
    report(errno);
}
