#include "bridges/ssh/feed.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limit.h"
#include "bridges/ssh/script.h"
#include "common/io.h"
#include "common/memory.h"

#define READY_LINE "envprop-ready\n"

enum {
    RELAY_BLOCK_SIZE = 65536
};

static bool input_is_empty(void)
{
    struct stat input, null;
    if (fstat(STDIN_FILENO, &input))
        return true;
    return S_ISCHR(input.st_mode) && !stat("/dev/null", &null) && input.st_rdev == null.st_rdev;
}

/* The caller may be waiting for any of them to close. */
static void close_from(int first)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = text_to_index(entry->d_name);
        if (fd >= first && fd != dirfd(folder))
            close(fd);
    }
}

static void open_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC))
        fail("cannot make a pipe for ssh: %s", strerror(errno));
}

static pid_t start_child(void)
{
    pid_t child = fork();
    if (child < 0)
        fail("cannot start a process for ssh: %s", strerror(errno));
    return child;
}

/*
 * Input must not be read until ssh has drained the header: before that it may be a passphrase, or
 * the rest of a list that a failed ssh would have left. A pipe of one page tells when by POLLOUT.
 */
static void relay(const char *header)
{
    struct pollfd ends[] = {{STDOUT_FILENO, POLLOUT, 0}, {STDIN_FILENO, POLLIN, 0}};
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1);
    if (!write_all(STDOUT_FILENO, span_of(header)))
        return;
    TEMP_FAILURE_RETRY(poll(ends, 1, -1));
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, RELAY_BLOCK_SIZE);

    ends[0].events = 0;
    while (TEMP_FAILURE_RETRY(poll(ends, 2, -1)) > 0 && !(ends[0].revents & POLLERR)) {
        static char block[RELAY_BLOCK_SIZE];
        ssize_t size = read(STDIN_FILENO, block, sizeof block);
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (size <= 0 || !write_all(STDOUT_FILENO, (struct span){block, (size_t)size}))
            return;
    }
}

void feed_before_input(const char *header)
{
    if (input_is_empty() && strlen(header) <= file_size_limit()) {
        move_descriptor(memory_file(span_of(header)), STDIN_FILENO);
        return;
    }
    int ends[2];
    open_pipe(ends);
    if (start_child() == 0) {
        close(ends[0]);
        move_descriptor(ends[1], STDOUT_FILENO);
        close_from(STDERR_FILENO);
        relay(header);
        _exit(0);
    }
    close(ends[1]);
    move_descriptor(ends[0], STDIN_FILENO);
}

void feed_alone(const char *header)
{
    move_descriptor(open("/dev/null", O_RDONLY), STDIN_FILENO);
    feed_before_input(header);
}

/* Start-up files may print before it. */
static bool await_ready_line(int fd)
{
    const char *rest = READY_LINE;
    char byte;
    while (*rest && read(fd, &byte, 1) == 1)
        rest = byte == *rest ? rest + 1 : &READY_LINE[byte == READY_LINE[0]];
    return !*rest;
}

const char *feed_through_file(const char *header, const char *ssh, struct words *argv,
                              const struct words *env)
{
    const char *file = format("/tmp/envprop.%s", unique_word());
    words_add(argv,
              format("/bin/sh -c 'umask 077;set -C;head -n %d >%s&&{ echo %.*s;cat;rm -f %s;}'",
                     SCRIPT_HEADER_LINES, file, (int)strlen(READY_LINE) - 1, READY_LINE, file));
    int input[2], output[2];
    open_pipe(input);
    open_pipe(output);
    if (start_child() == 0) {
        /* Open for writing too, its input never ends. The connection ends with this process. */
        move_descriptor(open(format("/proc/self/fd/%d", input[0]), O_RDWR), STDIN_FILENO);
        move_descriptor(output[1], STDOUT_FILENO);
        move_descriptor(open("/dev/null", O_WRONLY), STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execute(ssh, argv, env);
    }
    close(input[0]);
    close(output[1]);
    void (*handler)(int) = signal(SIGPIPE, SIG_IGN);
    bool is_ready = write_all(input[1], span_of(header)) && await_ready_line(output[0]);
    signal(SIGPIPE, handler);
    return is_ready ? file : NULL;
}
