#include "helper/bridges/ssh/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"

static struct termios callers;
static bool is_changed;

void terminal_open(int ends[2])
{
    if (tcgetattr(STDIN_FILENO, &callers) || openpty(&ends[1], &ends[0], NULL, &callers, NULL))
        fail("cannot open a terminal for ssh: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    terminal_copy_size(ends[1], 0);
}

bool terminal_follow_modes(int own)
{
    struct termios modes;
    if (!is_changed && !tcgetattr(own, &modes) && modes.c_lflag != callers.c_lflag)
        is_changed = !tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
    return is_changed;
}

void terminal_copy_size(int own, pid_t ssh)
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
