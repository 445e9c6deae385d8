#include "common/loader.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/inspect.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"

struct listing loader_list(const char *owner, const char *program, const char *search_path,
                           const char *preload)
{
    char loader[LOADER_PATH_SIZE];
    if (!inspect_loader(program, loader) || !inspect_loader(owner, loader))
        return (struct listing){0};
    struct question question = {loader, .with_errors = true};
    WORDS_ADD(&question.argv, loader, "--list",
              text_has(program, '/') ? program : format("./%s", program));
    env_set(&question.env, "LD_LIBRARY_PATH", search_path);
    env_set(&question.env, PRELOAD_VARIABLE, preload);
    words_add(&question.env, DISABLE_VARIABLE "=1");
    struct words lines = words_split(answer_to(&question), "\t\n");
    return (struct listing){lines, question.status != 0};
}

static bool read_at(int fd, void *to, size_t size, uint64_t offset)
{
    return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

/* The loader finds the dynamic section by its address, and not by its own offset in the file. */
static bool find_dynamic_section(int fd, uint64_t *offset)
{
    Elf64_Ehdr header;
    if (!read_at(fd, &header, sizeof header, 0))
        return false;
    size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    Elf64_Phdr *segments = allocate(size);
    if (!read_at(fd, segments, size, header.e_phoff))
        return false;
    uint64_t address = 0;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_DYNAMIC)
            address = segments[i].p_vaddr;
    for (size_t i = header.e_phnum; i-- > 0;) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            *offset = segment->p_offset + (address - segment->p_vaddr);
            return true;
        }
    }
    return false;
}

static bool names_no_auditor(int fd)
{
    uint64_t offset;
    if (!find_dynamic_section(fd, &offset))
        return false;
    for (Elf64_Dyn entry; read_at(fd, &entry, sizeof entry, offset); offset += sizeof entry) {
        if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT)
            return false;
        if (entry.d_tag == DT_NULL)
            return true;
    }
    return false;
}

bool loader_would_run_code(const char *program)
{
    int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_safe = names_no_auditor(fd);
    close(fd);
    return !is_safe;
}
