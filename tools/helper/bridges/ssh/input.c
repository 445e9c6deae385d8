#include "helper/bridges/ssh/input.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/message.h"
#include "helper/bridges/ssh/child.h"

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
    process_keep_only(to);
    if (process_write(to, (struct span){copy->bytes, copy->size}))
        while (!copy->has_ended && pass_block(to, keeps_copy))
            continue;
    _exit(0);
}

bool input_is_whole(void)
{
    return !copy || !copy->is_cut;
}
