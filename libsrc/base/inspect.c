#include "base/inspect.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/syscall.h"

enum {
    MAX_NOTES = 16,
    GO_BUILD_ID = 4,
    BUILD_ID_BYTES = 8, /* enough to tell two builds apart */
    MAX_SEGMENTS = 16,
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

/* Where the first note of that owner and type has its text, or 0. Its size is then in *size. */
static uint64_t find_note(long fd, const Elf64_Phdr *segment, const char *owner, uint32_t type,
                          size_t *size)
{
    struct {
        Elf64_Nhdr head;
        char name[5];
    } note = {{0}, ""};
    uint64_t at = 0, alignment = segment->p_align == 8 ? 8 : 4;
    for (unsigned i = 0; segment->p_type == PT_NOTE && i < MAX_NOTES && at < segment->p_filesz &&
                         read_at(fd, &note, sizeof note.head + 4, segment->p_offset + at);
         i++) {
        at = (at + sizeof note.head + note.head.n_namesz + alignment - 1) / alignment * alignment;
        *size = note.head.n_descsz;
        if (note.head.n_type == type && text_equal(note.name, owner))
            return segment->p_offset + at;
        at = (at + *size + alignment - 1) / alignment * alignment;
    }
    return 0;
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
        is_go |= find_note(fd, &segment, "Go", GO_BUILD_ID, &(size_t){0}) != 0;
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

void put_build_id(struct arena *arena, const char *path)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[MAX_SEGMENTS];
    } start = {0};
    unsigned char id[BUILD_ID_BYTES] = {0};
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (read_at(fd, &start, sizeof start, 0) && start.header.e_phoff != sizeof start.header)
        read_at(fd, start.segments, sizeof start.segments, start.header.e_phoff);
    uint64_t place = 0;
    size_t size = 0;
    for (size_t i = 0; !place && i < start.header.e_phnum && i < MAX_SEGMENTS; i++)
        place = find_note(fd, &start.segments[i], "GNU", NT_GNU_BUILD_ID, &size);
    if (place && read_at(fd, id, sizeof id, place))
        for (size_t i = 0; i < size && i < sizeof id; i++)
            arena_put_hex(arena, id[i], 2);
    SYSTEM_CALL(SYS_close, fd);
}
