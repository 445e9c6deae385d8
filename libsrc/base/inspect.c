#include "base/inspect.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/syscall.h"

static bool read_at(long fd, void *to, size_t size, uint64_t offset)
{
    return SYSTEM_CALL(SYS_pread64, fd, (long)to, (long)size, (long)offset) == (long)size;
}

static bool gains_privilege(const char *path)
{
    struct stat status = {0};
    if (SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, (long)path, (long)&status) < 0)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != SYSTEM_CALL(SYS_getuid, 0)) ||
           (status.st_mode & S_ISGID && status.st_gid != SYSTEM_CALL(SYS_getgid, 0));
}

static enum binary inspect_script(const char *line)
{
    struct span word;
    while (text_next_word(&line, " \t", &word)) {
        struct span name = span_base_name(word);
        if (is_shell(name))
            return BINARY_SHELL_SCRIPT;
        if (!span_is(name, "env"))
            break;
    }
    return BINARY_SCRIPT;
}

static enum binary inspect_elf(long fd, const char *path)
{
    Elf64_Ehdr header = {0};
    if (!read_at(fd, &header, sizeof header, 0))
        return BINARY_UNKNOWN;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return BINARY_FOREIGN;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = {0};
        if (!read_at(fd, &segment, sizeof segment,
                     header.e_phoff + (uint64_t)i * header.e_phentsize))
            return BINARY_UNKNOWN;
        if (segment.p_type == PT_INTERP)
            return BINARY_DYNAMIC;
    }
    bool is_loader = IS_ANY(span_base_name(span_of(path)), "ld-*.so*", "ld.so*", "ld64.so*");
    return is_loader ? BINARY_DYNAMIC : BINARY_STATIC;
}

/* Returns the open file, or less than 0. */
static long read_first_line(const char *path, char line[SCRIPT_LINE_SIZE])
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    __builtin_memset(line, 0, SCRIPT_LINE_SIZE);
    SYSTEM_CALL(SYS_pread64, fd, (long)line, SCRIPT_LINE_SIZE - 1);
    for (size_t i = 0; i < SCRIPT_LINE_SIZE; i++)
        if (line[i] == '\n')
            line[i] = '\0';
    return fd;
}

struct span inspect_env_interpreter(const char *path, char line[SCRIPT_LINE_SIZE])
{
    SYSTEM_CALL(SYS_close, read_first_line(path, line));
    const char *rest = text_after(line, "#!");
    struct span word;
    if (!rest || !text_next_word(&rest, " \t", &word) || !span_is(span_base_name(word), "env"))
        return span_of("");
    while (text_next_word(&rest, " \t", &word))
        if (!IS_ANY(word, "-*", "*=*"))
            return span_base_name(word);
    return span_of("");
}

enum binary inspect_binary(const char *path)
{
    if (gains_privilege(path))
        return BINARY_PRIVILEGED;
    char start[SCRIPT_LINE_SIZE];
    long fd = read_first_line(path, start);
    if (fd < 0)
        return BINARY_UNKNOWN;
    enum binary binary = BINARY_UNKNOWN;
    if (text_after(start, "#!"))
        binary = inspect_script(start + 2);
    else if (text_after(start, ELFMAG))
        binary = inspect_elf(fd, path);
    SYSTEM_CALL(SYS_close, fd);
    return binary;
}
