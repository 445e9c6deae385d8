/*
 * envprop-hop: started in a program's place where the library would need a heap, it prepares the
 * program's start and becomes that program. It is linked statically, so that it loads no preload,
 * depends on no LD_LIBRARY_PATH and runs in any container.
 */
#include <errno.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/say.h"
#include "common/io.h"
#include "common/limits.h"
#include "common/memory.h"
#include "helper/bridges/slurm/prolog.h"
#include "helper/start.h"
#include "helper/step/login_files.h"
#include "request/replay.h"
#include "request/saved.h"

/* The start that the library's system() or popen() has left in a file. */
_Noreturn static void resume(int fd)
{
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

int main(int argc, char *argv[])
{
    struct hop hop = {.env = words_from(environ)};
    char host[HOST_NAME_SIZE];
    short_host_name(host);
    message_source = format("envprop: %s", host);

    if (argc >= 3 && IS_ANY(span_of(argv[1]), HELPER_COMMAND, HELPER_SEARCH, HELPER_TASK)) {
        hop.is_command = text_equal(argv[1], HELPER_COMMAND);
        hop.is_slurm_task = text_equal(argv[1], HELPER_TASK);

        hop.name = text_base_name(argv[2]);
        hop.argv = words_from(argv + 2);
        hop_start(&hop);
    }
    if (argc >= 4 && IS_ANY(span_of(argv[1]), HELPER_START, HELPER_LOGIN)) {
        hop.is_login_shell = text_equal(argv[1], HELPER_LOGIN);
        hop.name = argv[2];
        hop.path = argv[3];
        hop.argv = words_from(argv + 4);
        hop_start(&hop);
    }
    if (argc >= 5 && text_equal(argv[1], HELPER_PROLOG)) {
        prolog_run(&hop, argv[2], argv[3], argv + 4);
        hop_start(&hop);
    }
    if (argc == 3 && text_equal(argv[1], HELPER_AFTER_LOGIN))
        return !write_all(STDOUT_FILENO, span_of(login_repair(&hop.env, argv[2])));
    if (argc >= 3 && text_equal(argv[1], HELPER_SAVED))
        run_saved_launch(argv[2], argv + 3);
    if (argc == 3 && text_equal(argv[1], HELPER_SHELL_CHANGES))
        return !write_all(STDOUT_FILENO, span_of(shell_changes(argv[2])));
    if (argc == 2 && text_equal(argv[1], HELPER_PING))
        return 0;
    struct limit limit;
    if (argc == 3 && text_equal(argv[1], HELPER_LIMIT) && limit_read(argv[2], &limit)) {
        limit_set(limit, getppid());
        return 0;
    }
    if (argc == 3 && text_equal(argv[1], HELPER_RESUME))
        resume(text_to_index(argv[2]));
    fail(HELPER_FILE " is started by " LIBRARY_FILE "; see envprop-run --help");
}
