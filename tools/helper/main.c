/*
 * envprop-hop: started in a program's place where the library would need a heap, it prepares the
 * program's start and becomes that program. It is linked statically, so that it loads no preload,
 * depends on no LD_LIBRARY_PATH and runs in any container.
 */
#include <errno.h>
#include <unistd.h>

#include "base/names.h"
#include "base/say.h"
#include "common/io.h"
#include "common/limits.h"
#include "common/memory.h"
#include "helper/bridges/slurm/prolog.h"
#include "helper/bridges/slurm/shim.h"
#include "helper/start.h"
#include "helper/step/login_files.h"
#include "request/saved.h"

/* The start that the library's system() or popen() has left in a file. */
static void resume(struct hop *hop, char *const words[])
{
    (void)hop;
    int fd = text_to_index(words[0]);
    struct span bytes = lseek(fd, 0, SEEK_SET) ? (struct span){0} : read_all(fd, SIZE_MAX);
    if (!bytes.size || bytes.at[bytes.size - 1] || bytes.at[0] != RESUME_FILE)
        fail("descriptor %d holds no start to resume", fd);
    close(fd);

    const char *path = bytes.at + 1, *text;
    struct words argv = {0}, env = {0};
    char kind;
    while (items_next(&bytes, &kind, &text))
        if (kind != RESUME_FILE)
            words_add(kind == RESUME_ARGUMENT ? &argv : &env, text);
    execute(path, &argv, &env);
}

/* words is a command. */
static void search(struct hop *hop, char *const words[])
{
    hop->name = text_base_name(words[0]);
    hop->argv = words_from(words);
    hop_start(hop);
}

static void begin_job(struct hop *hop, char *const words[])
{
    hop->is_command = true;
    search(hop, words);
}

static void begin_task(struct hop *hop, char *const words[])
{
    hop->find_program = shim_find_program;
    search(hop, words);
}

/* words is a name, a file and its argv. */
static void start(struct hop *hop, char *const words[])
{
    hop->name = words[0];
    hop->path = words[1];
    hop->argv = words_from(words + 2);
    hop_start(hop);
}

static void start_login_shell(struct hop *hop, char *const words[])
{
    hop->is_login_shell = true;
    start(hop, words);
}

static void run_prolog(struct hop *hop, char *const words[])
{
    prolog_run(hop, words[0], words[1], words + 2);
    hop_start(hop);
}

static void run_saved(struct hop *hop, char *const words[])
{
    (void)hop;
    run_saved_launch(words[0], words + 1);
}

static void print_repair(struct hop *hop, char *const words[])
{
    print_and_exit(login_repair(&hop->env, words[0]));
}

static void print_shell_changes(struct hop *hop, char *const words[])
{
    (void)hop;
    print_and_exit(shell_changes(words[0]));
}

static void limit_parent(struct hop *hop, char *const words[])
{
    (void)hop;
    struct limit limit;
    if (limit_read(words[0], &limit))
        limit_set(limit, getppid());
}

static const struct mode {
    const char *option;
    int least_words;
    void (*run)(struct hop *hop, char *const words[]);
} modes[] = {
    {HELPER_COMMAND, 1, begin_job},
    {HELPER_SEARCH, 1, search},
    {HELPER_TASK, 1, begin_task},
    {HELPER_START, 2, start},
    {HELPER_LOGIN, 2, start_login_shell},
    {HELPER_PROLOG, 3, run_prolog},
    {HELPER_RESUME, 1, resume},
    {HELPER_SAVED, 1, run_saved},
    {HELPER_AFTER_LOGIN, 1, print_repair},
    {HELPER_SHELL_CHANGES, 1, print_shell_changes},
    {HELPER_LIMIT, 1, limit_parent},
    {HELPER_PING, 0, NULL},
};

int main(int argc, char *argv[])
{
    char host[HOST_NAME_SIZE];
    short_host_name(host);
    message_source = format("envprop: %s", host);
    for (const struct mode *it = modes; it < modes + COUNT_OF(modes); it++) {
        if (argc < 2 + it->least_words || !text_equal(argv[1], it->option))
            continue;
        static struct hop hop;
        hop.env = words_from(environ);
        if (it->run)
            it->run(&hop, argv + 2);
        return 0;
    }
    fail(HELPER_FILE " is started by " LIBRARY_FILE "; see envprop-run --help");
}
