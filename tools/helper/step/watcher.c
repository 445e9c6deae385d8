#include "helper/step/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/items.h"
#include "base/search.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/wrapper.h"

enum {
    TICK_MS = 20,
    SECONDS_OF_PATIENCE =
        60, /* with ranks that never come, and with a stop that nobody waits for */
    MOST_TRIES = 3000,
    MAX_MESSAGE_SIZE = 16 << 20,
};

struct watcher {
    int listener, output;
    struct notice_to_watcher launch; /* as the first rank has told */
    int32_t arrivals;
    int32_t *holders, *waiters; /* processes; descriptors */
    size_t holder_count, waiter_count;
    struct words starts, stops, env;
    bool has_begun;
    const char *fault;
    time_t last_news;
};

static bool is_own_user(int fd)
{
    struct ucred peer;
    return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
           peer.uid == geteuid();
}

static void answer(struct watcher *it, int fd, const char *fault, bool with_output)
{
    write_all(fd, (struct span){fault ? fault : "", strlen(fault ? fault : "") + 1});
    if (with_output && !lseek(it->output, 0, SEEK_SET)) {
        struct span output = read_all(it->output, MAX_MESSAGE_SIZE);
        if (write_all(fd, output) && ftruncate(it->output, 0))
            it->output = -1;
    }
    close(fd);
}

/* Returns whether any is still there. */
static bool drop_gone_waiters(struct watcher *it)
{
    for (size_t i = it->waiter_count; i-- > 0;)
        if (poll(&(struct pollfd){it->waiters[i], 0, 0}, 1, 0) > 0)
            close(it->waiters[i]), it->waiters[i] = it->waiters[--it->waiter_count];
    return it->waiter_count;
}

static pid_t spawn(const struct watcher *it, const char *path, const struct words *words)
{
    pid_t child = fork();
    if (child)
        return child;
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(it->output, STDOUT_FILENO);
    dup2(it->output, STDERR_FILENO);
    execute(path, words, &it->env);
}

/* Kills a start once no rank waits for it. Returns the fault, or NULL. */
static const char *run(struct watcher *it, const char *packed, bool is_start)
{
    struct words words = wrapper_unpack(packed);
    const char *name = words.count ? words.at[0] : "",
               *path = search_program(shared_arena(), name, env_get(&it->env, "PATH"));
    pid_t child = path ? spawn(it, path, &words) : 0;
    if (child <= 0)
        return child ? strerror(errno) : format("%s is not found on this host", name);
    int status = 0;
    for (time_t limit = time(NULL) + (is_start ? 0 : SECONDS_OF_PATIENCE);
         !waitpid(child, &status, WNOHANG); poll(NULL, 0, TICK_MS / 4))
        if (!drop_gone_waiters(it) && time(NULL) >= limit)
            kill(-child, SIGKILL);
    return WIFSIGNALED(status) ? format("%s was ended by signal %d", name, WTERMSIG(status))
           : status            ? format("%s failed with status %d", name, WEXITSTATUS(status))
                               : NULL;
}

static void run_all(struct watcher *it, const struct words *commands, bool are_starts)
{
    it->fault = NULL;
    for (size_t i = 0; i < commands->count && !(are_starts && it->fault); i++) {
        const char *fault =
            run(it, commands->at[are_starts ? i : commands->count - 1 - i], are_starts);
        it->fault = it->fault ? it->fault : fault;
    }
}

static void answer_waiters(struct watcher *it)
{
    for (size_t i = 0; i < it->waiter_count; i++)
        answer(it, it->waiters[i], it->fault, true);
    it->waiter_count = 0;
}

static void begin(struct watcher *it, struct span items)
{
    char kind;
    for (const char *text; items_next(&items, &kind, &text);)
        words_add(kind == WATCHER_START  ? &it->starts
                  : kind == WATCHER_STOP ? &it->stops
                                         : &it->env,
                  text);
    it->has_begun = true;
    run_all(it, &it->starts, true);
}

static bool is_gone(int32_t pid)
{
    return kill(pid, 0) && errno == ESRCH;
}

static bool is_over(struct watcher *it)
{
    for (size_t i = it->holder_count; i-- > 0; it->last_news = time(NULL))
        if (is_gone(it->holders[i]))
            it->holders[i] = it->holders[--it->holder_count];
    bool have_all_come =
        it->launch.local_size ? it->arrivals >= it->launch.local_size : it->launch.has_stop;
    return !it->holder_count && (have_all_come || is_gone(it->launch.daemon) ||
                                 time(NULL) - it->last_news > SECONDS_OF_PATIENCE);
}

static void serve(struct watcher *it, int fd)
{
    struct span message = is_own_user(fd) ? read_all(fd, MAX_MESSAGE_SIZE) : (struct span){0};
    struct notice_to_watcher notice;
    if (message.size < sizeof notice) {
        close(fd);
        return;
    }
    memcpy(&notice, message.at, sizeof notice);
    it->arrivals += notice.arrives;
    it->last_news = time(NULL);
    if (notice.holder && !notice.has_ended)
        APPEND(it->holders, it->holder_count, notice.holder);
    for (size_t i = it->holder_count; notice.has_ended && i-- > 0;)
        if (it->holders[i] == notice.holder)
            it->holders[i] = it->holders[--it->holder_count];
    if (!notice.needs_start && !(notice.has_ended && is_over(it))) {
        answer(it, fd, NULL, false);
        return;
    }
    APPEND(it->waiters, it->waiter_count, fd);
    if (notice.needs_start && !it->has_begun)
        begin(it, (struct span){message.at + sizeof notice, message.size - sizeof notice});
    if (notice.needs_start)
        answer_waiters(it);
}

/* It keeps nothing of the rank's: no pipe that the launcher waits on, no binding, no signals. */
static int leave_rank(int listener, int null)
{
    cpu_set_t all[8];
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sched_setaffinity(0, sizeof all, memset(all, 0xff, sizeof all));
    prctl(PR_SET_NAME, WATCHER_NAME);
    listener = fcntl(listener, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    move_descriptor(null, STDIN_FILENO);
    close_descriptors(STDOUT_FILENO, listener, false);
    dup2(STDIN_FILENO, STDOUT_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    return listener;
}

/* The stop also follows a start that has failed, which may have left half of its work. */
_Noreturn static void watch(int listener, int null, struct notice_to_watcher launch)
{
    struct watcher it = {leave_rank(listener, null), .launch = launch, .last_news = time(NULL)};
    it.output = memory_file(span_of(""));
    fcntl(it.output, F_SETFL, O_APPEND);
    fcntl(it.output, F_SETFD, FD_CLOEXEC);
    for (bool has_served = false; !it.waiter_count;) {
        if (poll(&(struct pollfd){it.listener, POLLIN, 0}, 1, TICK_MS) > 0)
            serve(&it, accept4(it.listener, NULL, NULL, SOCK_CLOEXEC)), has_served = true;
        else if ((has_served || is_gone(launch.daemon)) && is_over(&it))
            break;
    }
    run_all(&it, &it.stops, false);
    close(it.listener);
    answer_waiters(&it);
    _exit(0);
}

/* It is no child of the rank, whose program may wait for all of those. */
static void start_watcher(int listener, struct notice_to_watcher launch)
{
    int null = open_null(O_RDWR); /* here, where the rank can still tell of a failure */
    pid_t child = listen(listener, SOMAXCONN) ? -1 : fork();
    if (child < 0)
        fail("the watcher of --host-start cannot be started: %s", strerror(errno));
    if (child) {
        close(null);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        return;
    }
    setsid();
    if (!fork())
        watch(listener, null, launch);
    _exit(0);
}

/* Empty if no watcher has taken it, as when that is just ending. */
static struct span exchange(const struct sockaddr_un *address, socklen_t size, struct span message)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_sent = !connect(fd, (const struct sockaddr *)address, size);
    if (is_sent && !is_own_user(fd))
        fail("another user holds the socket of --host-start");
    void (*on_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    is_sent = is_sent && write_all(fd, message) && !shutdown(fd, SHUT_WR);
    signal(SIGPIPE, on_pipe);
    struct span reply = is_sent ? read_all(fd, MAX_MESSAGE_SIZE) : (struct span){0};
    close(fd);
    return reply;
}

struct watchers_answer watcher_tell(const char *name, struct notice_to_watcher notice,
                                    struct span items)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    socklen_t size =
        (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1) +
        (socklen_t)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    char *message = memcpy(allocate(sizeof notice + items.size), &notice, sizeof notice);
    memcpy(message + sizeof notice, items.at, items.size);
    for (int i = 0; i < MOST_TRIES; i++) {
        struct span reply =
            exchange(&address, size, (struct span){message, sizeof notice + items.size});
        if (reply.size)
            return (struct watchers_answer){*reply.at ? reply.at : NULL,
                                            {reply.at + strlen(reply.at) + 1,
                                             reply.size - strnlen(reply.at, reply.size - 1) - 1}};
        if (notice.has_ended)
            return (struct watchers_answer){0};
        int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (bind(listener, (struct sockaddr *)&address, size))
            poll(NULL, 0, TICK_MS / 4);
        else
            start_watcher(listener, notice);
        close(listener);
    }
    return (struct watchers_answer){.fault = "its watcher does not answer"};
}
