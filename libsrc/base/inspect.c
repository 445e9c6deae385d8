#include "base/inspect.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/syscall.h"

enum {
    MAX_NOTES = 16
};

static bool read_at(long fd, void *to, size_t size, uint64_t offset)
{
    return SYSTEM_CALL(SYS_pread64, fd, (long)to, (long)size, (long)offset) == (long)size;
}

bool gains_privilege(const char *path)
{
    struct stat status = {0};
    if (SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, (long)path, (long)&status) < 0)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != SYSTEM_CALL(SYS_getuid, 0)) ||
           (status.st_mode & S_ISGID && status.st_gid != SYSTEM_CALL(SYS_getgid, 0));
}

static struct interpreter interpreter_in(const char *line)
{
    const char *rest = text_after(line, "#!");
    bool is_by_env = false;
    for (struct span word; rest && text_next_word(&rest, " \t", &word); is_by_env = true)
        if (is_by_env ? !IS_ANY(word, "-*", "*=*") : !span_is(span_base_name(word), "env"))
            return (struct interpreter){span_base_name(word), is_by_env};
    return (struct interpreter){span_of(""), false};
}

static bool has_go_note(long fd, const Elf64_Phdr *segment)
{
    struct {
        Elf64_Nhdr head;
        char name[4];
    } note = {{0}, ""};
    uint64_t at = 0;
    for (unsigned i = 0; i < MAX_NOTES && at < segment->p_filesz; i++) {
        if (!read_at(fd, &note, sizeof note, segment->p_offset + at))
            break;
        if (note.name[0] == 'G' && note.name[1] == 'o' && !note.name[2])
            return true;
        at += sizeof note.head + (note.head.n_namesz + 3ULL) / 4 * 4 +
              (note.head.n_descsz + 3ULL) / 4 * 4;
    }
    return false;
}

static enum binary inspect_elf(long fd, const char *path, char loader[LOADER_PATH_SIZE])
{
    Elf64_Ehdr header = {0};
    *loader = '\0';
    if (!read_at(fd, &header, sizeof header, 0))
        return BINARY_UNKNOWN;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return BINARY_FOREIGN;
    bool is_dynamic = IS_ANY(span_base_name(span_of(path)), "ld-*.so*", "ld.so*", "ld64.so*");
    bool is_go = false;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = {0};
        if (!read_at(fd, &segment, sizeof segment,
                     header.e_phoff + (uint64_t)i * header.e_phentsize))
            return BINARY_UNKNOWN;
        is_dynamic |= segment.p_type == PT_INTERP;
        is_go |= segment.p_type == PT_NOTE && has_go_note(fd, &segment);
        if (segment.p_type == PT_INTERP && segment.p_filesz < LOADER_PATH_SIZE &&
            read_at(fd, loader, segment.p_filesz, segment.p_offset))
            loader[segment.p_filesz] = '\0';
    }
    return !is_dynamic ? BINARY_STATIC : is_go ? BINARY_GO : BINARY_DYNAMIC;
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

struct interpreter inspect_interpreter(const char *path, char line[SCRIPT_LINE_SIZE])
{
    SYSTEM_CALL(SYS_close, read_first_line(path, line));
    return interpreter_in(line);
}

bool inspect_loader(const char *path, char loader[LOADER_PATH_SIZE])
{
    long fd = read_first_line(path, loader);
    bool is_elf = text_after(loader, ELFMAG);
    if (is_elf)
        inspect_elf(fd, path, loader);
    SYSTEM_CALL(SYS_close, fd);
    return is_elf && *loader;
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
        binary = is_shell(interpreter_in(start).name) ? BINARY_SHELL_SCRIPT : BINARY_SCRIPT;
    else if (text_after(start, ELFMAG))
        binary = inspect_elf(fd, path, start);
    SYSTEM_CALL(SYS_close, fd);
    return binary;
}
