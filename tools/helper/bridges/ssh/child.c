#include "helper/bridges/ssh/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/message.h"

static const int handled[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1,
                              SIGUSR2, SIGALRM, SIGCHLD, SIGWINCH, SIGPIPE};
static struct sigaction callers_actions[COUNT_OF(handled)];
static sigset_t callers_mask;
static volatile sig_atomic_t ssh, last_signal;

static bool is_news(int signal)
{
    return signal == SIGCHLD || signal == SIGWINCH || signal == SIGPIPE;
}

/* The terminal signals ssh too; what a process sends here is passed on. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    if (is_news(signal))
        return;
    int saved = errno;
    last_signal = signal;
    if (ssh && (info->si_code <= 0 || signal != SIGINT))
        kill(ssh, signal);
    errno = saved;
}

void process_take_over(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            move_descriptor(open("/dev/null", O_RDWR), fd);
    sigset_t news;
    sigemptyset(&news);
    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        sigaction(handled[i], NULL, &callers_actions[i]);
        if (is_news(handled[i]))
            sigaddset(&news, handled[i]);
        if (is_news(handled[i]) || callers_actions[i].sa_handler != SIG_IGN)
            sigaction(handled[i],
                      &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    }
    sigprocmask(SIG_BLOCK, &news, &callers_mask);
}

/* The child ends when this process does. */
static pid_t process_fork(void)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        fail("cannot start a process for ssh: %s", strerror(errno));
    if (child)
        return child;
    ssh = 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(STATUS_FAILED);
    return 0;
}

pid_t process_start(const char *path, const struct words *argv, const struct words *env, int input,
                    int output)
{
    pid_t child = process_fork();
    if (child) {
        ssh = child;
        if (last_signal) /* it came too early to be passed on */
            kill(child, last_signal);
        return child;
    }
    move_descriptor(input, STDIN_FILENO);
    move_descriptor(output, STDOUT_FILENO);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaction(handled[i], &callers_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &callers_mask, NULL);
    if (last_signal)
        raise(last_signal);
    execute(path, argv, env);
}

void process_wait(struct pollfd ends[], size_t count, int milliseconds)
{
    sigset_t mask = callers_mask;
    sigdelset(&mask, SIGCHLD);
    sigdelset(&mask, SIGWINCH);
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    if (ppoll(ends, count, milliseconds < 0 ? NULL : &limit, &mask) < 0)
        for (size_t i = 0; i < count; i++)
            ends[i].revents = 0;
}

bool process_write(int fd, struct span bytes)
{
    while (bytes.size) {
        struct pollfd end = {fd, POLLOUT, 0};
        if (poll(&end, 1, last_signal ? 0 : -1) <= 0 || !(end.revents & POLLOUT) ||
            end.revents & POLLHUP)
            return false;
        ssize_t size = write(fd, bytes.at, bytes.size);
        if (size < 0 && errno != EAGAIN)
            return false;
        if (size > 0)
            bytes = (struct span){bytes.at + size, bytes.size - (size_t)size};
    }
    return true;
}

/* Into a file, splice would lose what another writer puts there at the same time. */
bool process_splice(int from, int to)
{
    return fcntl(to, F_GETPIPE_SZ) > 0 &&
           poll(&(struct pollfd){to, POLLOUT, 0}, 1, last_signal ? 0 : -1) > 0 &&
           splice(from, NULL, to, NULL, INT_MAX, SPLICE_F_NONBLOCK) > 0;
}

bool process_was_signalled(void)
{
    return last_signal;
}

void process_close_inherited(void)
{
    close_descriptors(STDERR_FILENO + 1, -1, true);
}

void process_forget_ssh(void)
{
    ssh = 0;
}

/* A login that reads nothing takes what the buffers on the way hold: about 4 MiB. */
enum {
    MAX_COPY_SIZE = 32 << 20,
    BLOCK_SIZE = 65536,
};

static struct {
    size_t size;
    bool has_ended, is_cut;
    char bytes[MAX_COPY_SIZE];
} * copy;

/* Returns false once ssh takes no more. */
static bool pass_block(int to, bool keeps_copy)
{
    static char block[BLOCK_SIZE];
    struct pollfd ends[] = {{to, 0, 0}, {STDIN_FILENO, POLLIN, 0}};
    if (TEMP_FAILURE_RETRY(poll(ends, 2, -1)) < 0 || ends[0].revents)
        return false;
    if (!keeps_copy && !isatty(STDIN_FILENO) && process_splice(STDIN_FILENO, to))
        return copy->is_cut = true;
    ssize_t size = read(STDIN_FILENO, block, sizeof block);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if ((copy->has_ended = size <= 0))
        return false;
    copy->is_cut |= !keeps_copy || (size_t)size > MAX_COPY_SIZE - copy->size;
    if (!copy->is_cut) {
        memcpy(copy->bytes + copy->size, block, (size_t)size);
        copy->size += (size_t)size;
    }
    return process_write(to, (struct span){block, (size_t)size});
}

pid_t input_pass_on(int to, bool keeps_copy)
{
    if (!copy)
        copy = mmap(NULL, sizeof *copy, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        fail("no memory for ssh's input: %s", strerror(errno));
    pid_t child = process_fork();
    if (child)
        return child;
    close_descriptors(STDOUT_FILENO, to, false); /* all but standard input and that */
    if (process_write(to, (struct span){copy->bytes, copy->size}))
        while (!copy->has_ended && pass_block(to, keeps_copy))
            continue;
    _exit(0);
}

bool input_is_whole(void)
{
    return !copy || !copy->is_cut;
}

static struct termios callers;
static bool is_changed;

void terminal_open(int ends[2])
{
    if (tcgetattr(STDIN_FILENO, &callers) || openpty(&ends[1], &ends[0], NULL, &callers, NULL))
        fail("cannot open a terminal for ssh: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    terminal_copy_size(ends[1]);
}

bool terminal_follow_modes(int own)
{
    struct termios modes;
    if (!is_changed && !tcgetattr(own, &modes) && modes.c_lflag != callers.c_lflag)
        is_changed = !tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
    return is_changed;
}

void terminal_copy_size(int own)
{
    struct winsize size, old;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) || ioctl(own, TIOCGWINSZ, &old) ||
        (size.ws_row == old.ws_row && size.ws_col == old.ws_col))
        return;
    ioctl(own, TIOCSWINSZ, &size);
    if (ssh)
        kill(ssh, SIGWINCH);
}

void terminal_restore(void)
{
    if (is_changed)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &callers);
    is_changed = false;
}
