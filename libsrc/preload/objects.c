#include "preload/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <sys/auxv.h>

#include "base/names.h"
#include "base/syscall.h"
#include "preload/next.h"

enum {
    BUILD_ID_BYTES = 8, /* enough to tell two builds apart */
    SMALLEST_PAGE = 4096,
};

/* The kernel reads the mask before it refuses the request, so this call changes nothing. */
static bool is_readable(uintptr_t address)
{
    return address && SYSTEM_CALL(SYS_rt_sigprocmask, -1, (long)address, 0, 8) == -EINVAL;
}

static void put_build_id(struct arena *arena, uintptr_t notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t start = (at + sizeof *note + note->n_namesz + alignment - 1) / alignment * alignment;
        at = (start + note->n_descsz + alignment - 1) / alignment * alignment;
        if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" || at > size)
            continue;
        for (size_t i = 0; i < note->n_descsz && i < BUILD_ID_BYTES; i++)
            arena_put_hex(arena, ((const unsigned char *)notes)[start + i], 2);
    }
}

static void put_object(struct record *record, const char *path, uintptr_t base,
                       const ElfW(Phdr) * segments, size_t count)
{
    record_put_more(record, span_of(path));
    arena_put_byte(record->arena, '=');
    for (const ElfW(Phdr) *it = segments; it && it < segments + count; it++) {
        uintptr_t notes = base + it->p_vaddr;
        if (it->p_type == PT_NOTE && it->p_memsz <= SMALLEST_PAGE && is_readable(notes) &&
            is_readable(notes + it->p_memsz - 1))
            put_build_id(record->arena, notes, it->p_memsz, it->p_align == 8 ? 8 : 4);
    }
    arena_put_byte(record->arena, ':');
}

/* dl_iterate_phdr would do, but sanitizers intercept it and are not ready yet. */
static void put_library(struct record *record, const struct link_map *object)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)object->l_addr;
    bool has_header = is_readable(object->l_addr) && text_after((const char *)header, ELFMAG) &&
                      header->e_phoff < SMALLEST_PAGE &&
                      header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= SMALLEST_PAGE;
    put_object(record, object->l_name, object->l_addr,
               has_header ? (const ElfW(Phdr) *)(object->l_addr + header->e_phoff) : NULL,
               has_header ? header->e_phnum : 0);
}

void put_objects(struct record *record, bool with_libraries)
{
    char path[PATH_MAX] = "";
    const struct link_map *object = first_loaded_object();
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path, sizeof path - 1);
    record_put_own_entries(record, path);
    record_put(record, TAG_OBJECTS, span_of(""));
    put_object(record, path, object ? object->l_addr : 0,
               object ? (const ElfW(Phdr) *)getauxval(AT_PHDR) : NULL, getauxval(AT_PHNUM));
    for (; with_libraries && object; object = object->l_next)
        if (text_has(object->l_name, '/') &&
            !text_equal(text_base_name(object->l_name), LIBRARY_FILE))
            put_library(record, object);
}
