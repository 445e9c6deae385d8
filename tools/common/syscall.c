#include "base/syscall.h"

#include <errno.h>
#include <unistd.h>

long system_call(long number, const long arguments[6])
{
    int saved = errno;
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}
