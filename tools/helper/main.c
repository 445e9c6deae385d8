/*
 * envprop-hop: started in a program's place where the library would need a heap, it prepares the
 * program's start and becomes that program. It is linked statically, so that it loads no preload,
 * depends on no LD_LIBRARY_PATH and runs in any container.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "base/proc.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/slurm/prolog.h"
#include "helper/bridges/slurm/shim.h"
#include "helper/bridges/ssh/prefix.h"
#include "helper/start.h"
#include "helper/step/login_files.h"
#include "helper/step/recording.h"
#include "helper/survey.h"
#include "request/saved.h"

/* The start that the library's system() or popen() has left in a file. */
static void resume(struct hop *hop, char *const words[])
{
    (void)hop;
    int fd = descriptor_named(words[0]); /* an inherited one needs no /proc */
    fd = fd < 0 ? open(words[0], O_RDWR) : fd;
    struct span bytes = lseek(fd, 0, SEEK_SET) ? (struct span){0} : read_all(fd, SIZE_MAX);
    if (!bytes.size || bytes.at[bytes.size - 1] || bytes.at[0] != START_FILE || ftruncate(fd, 0))
        fail("%s holds no start to resume", words[0]);
    close(fd);

    const char *path = bytes.at + 1, *text;
    struct words argv = {0}, env = {0};
    char kind;
    while (items_next(&bytes, &kind, &text))
        if (kind != START_FILE)
            words_add(kind == START_ARGUMENT ? &argv : &env, text);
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

static void put_items(char kind, const struct words *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        items_put(shared_arena(), kind, texts->at[i]);
}

static void print_start(const struct hop *hop)
{
    struct words first = {0}, output = {0}, mask = {0};
    if (hop->is_deferred)
        WORDS_ADD(&first, hop->view.plan.helper, HELPER_START, hop->name, hop->path);
    WORDS_ADD(&output, hop->output_path);
    words_add(&mask, format("%u", umask(0)));
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    items_put(arena, START_FILE, first.count ? first.at[0] : hop->path);
    put_items(START_ARGUMENT, &first);
    put_items(START_ARGUMENT, &hop->argv);
    put_items(START_ENTRY, &hop->env);
    put_items(START_OUTPUT, &output);
    put_items(START_UMASK, &mask);
    if (hop->folder)
        items_put(arena, START_FOLDER, hop->folder);
    check_arena();
    signal(SIGXFSZ, SIG_IGN);
    if (!write_all(STDOUT_FILENO, (struct span){arena->base + start, arena->used - start}))
        fail("%s cannot be started under a debugger: %s", hop->name, strerror(errno));
    exit(0);
}

/* See libsrc/preload/ask.h. */
static void answer(struct hop *hop, char *const words[])
{
    hop->pid = parent_of(getppid());
    hop->answers = true;
    hop->run = print_start;
    start(hop, words);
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

/* words are the dialect and the process id of a shell that ssh has started. */
static void serve_shell(struct hop *hop, char *const words[])
{
    hop->pid = text_to_index(words[1]);
    print_and_exit(host_rules_code(hop, *words[0]));
}

/* words are a key, and perhaps a job. */
static void survey(struct hop *hop, char *const words[])
{
    (void)hop;
    survey_print(words[0], words[1]);
}

static void ask_relay(struct hop *hop, char *const words[])
{
    (void)hop;
    prefix_ask(words);
}

static void end_run(struct hop *hop, char *const words[])
{
    (void)hop;
    survey_end_run(words[0]);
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
    {HELPER_FOR_SHELL, 2, serve_shell},
    {HELPER_ANSWER, 2, answer},
    {HELPER_SURVEY, 1, survey},
    {HELPER_END, 1, end_run},
    {HELPER_ASK, 3, ask_relay},
    {HELPER_PING, 0, NULL},
};

int main(int argc, char *argv[])
{
    char host[HOST_NAME_SIZE];
    short_host_name(host);
    message_source = format("envprop: %s", host);
    on_notice = trace_notice;
    for (const struct mode *it = modes; it < modes + COUNT_OF(modes); it++) {
        if (argc < 2 + it->least_words || !text_equal(argv[1], it->option))
            continue;
        static struct hop hop;
        hop.env = words_from(environ);
        hop.pid = getpid();
        if (it->run)
            it->run(&hop, argv + 2);
        return 0;
    }
    fail(HELPER_FILE " is started by " LIBRARY_FILE "; see envprop-run --help");
}
