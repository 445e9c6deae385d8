#include "base/proc.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/arena.h"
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

/* Its first bytes; none if it cannot be read. */
static const char *read_start(int32_t pid, const char *file, char *bytes, size_t size)
{
    struct arena arena = {.base = bytes, .size = size};
    arena_put_text(&arena, pid ? "/proc/" : "/proc/self");
    if (pid)
        arena_put_number(&arena, (uint64_t)pid);
    arena_put_text(&arena, file);
    long fd =
        SYSTEM_CALL(SYS_openat, AT_FDCWD, (long)arena_end_text(&arena, 0), O_RDONLY | O_CLOEXEC);
    long count = SYSTEM_CALL(SYS_read, fd, (long)bytes, (long)size - 1);
    SYSTEM_CALL(SYS_close, fd);
    bytes[count > 0 ? count : 0] = '\0';
    return bytes;
}

static int32_t number_in_status(int32_t pid, const char *label)
{
    char bytes[320];
    uint32_t number = 0;
    const char *line = text_find(read_start(pid, "/status", bytes, sizeof bytes), label);
    if (line)
        text_take_number(&(const char *){text_after(line, label)}, &number);
    return (int32_t)number;
}

int32_t parent_of(int32_t pid)
{
    return number_in_status(pid, "\nPPid:\t");
}

int32_t tracer_of(int32_t pid)
{
    return number_in_status(pid, "\nTracerPid:\t");
}

bool process_is_named(int32_t pid, glob_set names)
{
    char bytes[32];
    const char *rest = read_start(pid, "/comm", bytes, sizeof bytes);
    struct span name;
    return text_next_word(&rest, "\n", &name) && set_has(names, name);
}

bool is_debugged(int32_t pid)
{
    int32_t tracer = tracer_of(pid);
    return tracer &&
           process_is_named(tracer, SET("*gdb*", "lldb*", "tvdsvr*", "totalview*", "dlv"));
}
