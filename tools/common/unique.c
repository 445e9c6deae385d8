#include "common/unique.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/message.h"

const char *unique_word(void)
{
    uint64_t bits = 0;
    if (syscall(SYS_getrandom, &bits, sizeof bits, 0) < 0)
        fail("cannot get random bytes: %s", strerror(errno));
    return format("%016" PRIx64, bits);
}
