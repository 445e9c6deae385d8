#include "common/witness.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/io.h"
#include "common/message.h"

/* Only a witness that has been stopped takes this long. */
enum {
    ANSWER_TIMEOUT_MS = 5000
};

struct sent_signal {
    int number;
    pid_t sender;
};

static bool take_pending(struct sent_signal asked)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, asked.number);
    siginfo_t pending;
    if (sigtimedwait(&only, &pending, &(struct timespec){0}) != asked.number)
        return false;
    return pending.si_pid == asked.sender;
}

/* pkill matches the name, and with -f the command line. The arguments stay, so that a pattern for
 * the user's command matches the witness whenever it matches that command. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    size_t room = strlen(program_invocation_name);
    memset(program_invocation_name, '\0', room);
    memcpy(program_invocation_name, WITNESS_NAME, strnlen(WITNESS_NAME, room));
}

_Noreturn static void answer_questions(int socket)
{
    take_own_name();
    /* A launcher waits until every holder of a rank's pipes has closed them. */
    close_descriptors(STDIN_FILENO, socket, false);
    struct sent_signal asked;
    while (TEMP_FAILURE_RETRY(recv(socket, &asked, sizeof asked, 0)) == sizeof asked) {
        bool has_seen = take_pending(asked);
        send(socket, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct witness witness_start(bool has_own_group)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        fail("cannot make a socket: %s", strerror(errno));
    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    if (has_own_group)
        setpgid(pid, pid);
    close(ends[1]);
    return (struct witness){.pid = pid, .socket = ends[0]};
}

void witness_end(struct witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    witness->pid = 0;
}

bool witness_has_seen(const struct witness *witness, const siginfo_t *signal)
{
    bool has_seen = false;
    /* Drop the answer to an earlier question that timed out. */
    while (recv(witness->socket, &has_seen, sizeof has_seen, MSG_DONTWAIT) > 0)
        continue;

    struct sent_signal asked = {.number = signal->si_signo, .sender = signal->si_pid};
    if (send(witness->socket, &asked, sizeof asked, MSG_NOSIGNAL) < 0)
        return false;
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    if (poll(&answer, 1, ANSWER_TIMEOUT_MS) <= 0)
        return false;
    return recv(witness->socket, &has_seen, sizeof has_seen, 0) > 0 && has_seen;
}
