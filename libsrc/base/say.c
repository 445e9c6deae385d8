#include "base/say.h"

#include <sys/uio.h>
#include <sys/utsname.h>

#include "base/names.h"
#include "base/syscall.h"
#include "base/text.h"

static void host_name_up_to(char name[HOST_NAME_SIZE], char end)
{
    struct utsname system = {0};
    SYSTEM_CALL(SYS_uname, (long)&system);
    size_t size = 0;
    for (; size + 1 < HOST_NAME_SIZE && system.nodename[size] && system.nodename[size] != end;
         size++)
        name[size] = system.nodename[size];
    name[size] = '\0';
}

void full_host_name(char name[HOST_NAME_SIZE])
{
    host_name_up_to(name, '\0');
}

void short_host_name(char name[HOST_NAME_SIZE])
{
    host_name_up_to(name, '.');
}

static struct iovec piece(const char *text)
{
    return (struct iovec){(void *)text, span_of(text).size};
}

void say_parts(const char *const parts[])
{
    char host[HOST_NAME_SIZE];
    short_host_name(host);
    struct iovec pieces[12] = {piece("envprop: "), piece(host), piece(": ")};
    size_t count = 3;
    for (; *parts && count + 1 < COUNT_OF(pieces); parts++)
        pieces[count++] = piece(*parts);
    pieces[count++] = piece("\n");
    SYSTEM_CALL(SYS_writev, 2, (long)pieces, (long)count);
}
