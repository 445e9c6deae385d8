#include "preload/symbols.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "base/text.h"

enum {
    VERSION_HIDDEN = 0x8000
};

struct lookup {
    const char *name;
    bool first_version;
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Half) * versions;
    const ElfW(Sym) * best;
};

static const void *table_of(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these in place only where the section is writable. */
        ElfW(Addr) address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < object->l_addr ? address + object->l_addr : address);
    }
    return NULL;
}

static void consider(struct lookup *lookup, uint32_t index)
{
    const ElfW(Sym) *symbol = &lookup->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF ||
        !text_equal(lookup->strings + symbol->st_name, lookup->name))
        return;
    bool superseded = lookup->versions && lookup->versions[index] & VERSION_HIDDEN;
    if (!lookup->best || superseded == lookup->first_version)
        lookup->best = symbol;
}

static void search_gnu_table(struct lookup *lookup, const uint32_t *table)
{
    uint32_t hash = 5381;
    for (const char *at = lookup->name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = table[0], first_hashed = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chains = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        consider(lookup, index);
        if (chains[index - first_hashed] & 1)
            break;
    }
}

static void search_classic_table(struct lookup *lookup, const uint32_t *table)
{
    for (uint32_t index = 1; index < table[1]; index++)
        consider(lookup, index);
}

static struct lookup look_up(const struct link_map *object, const char *name, bool first_version)
{
    struct lookup lookup = {
        .name = name,
        .first_version = first_version,
        .symbols = table_of(object, DT_SYMTAB),
        .strings = table_of(object, DT_STRTAB),
        .versions = table_of(object, DT_VERSYM),
    };
    const uint32_t *gnu = table_of(object, DT_GNU_HASH), *classic = table_of(object, DT_HASH);
    if (!lookup.symbols || !lookup.strings)
        return lookup;
    if (gnu && gnu[0])
        search_gnu_table(&lookup, gnu);
    else if (classic)
        search_classic_table(&lookup, classic);
    return lookup;
}

static const struct link_map *own_object(const struct link_map *object)
{
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* A page that is also code or live data must keep its protection. */
static bool is_only_read(const struct link_map *own, uintptr_t address)
{
    const ElfW(Phdr) *segments =
        (const ElfW(Phdr) *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
    for (const ElfW(Phdr) *it = segments; it < segments + __ehdr_start.e_phnum; it++)
        if (it->p_type == PT_LOAD && address - own->l_addr - it->p_vaddr < it->p_memsz)
            return it->p_flags == PF_R;
    return false;
}

/* The symbols that an object only uses come before those in its hash table, but for a program that
 * exports none.
 */
static bool may_call_dlsym(const struct link_map *object)
{
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const uint32_t *table = table_of(object, DT_GNU_HASH);
    const char *strings = table_of(object, DT_STRTAB);
    for (uint32_t i = 1; table && i < table[1]; i++)
        if (text_equal(strings + symbols[i].st_name, "dlsym"))
            return true;
    return !table || (table[1] <= 1 && !*object->l_name);
}

void reveal_own_symbols(const struct link_map *first, const char *const names[])
{
    const struct link_map *object = own_object(first), *caller = first;
    while (caller && (caller == object || !caller->l_ld || !may_call_dlsym(caller)))
        caller = caller->l_next;
    ElfW(Half) *versions =
        object && caller && *names ? (ElfW(Half) *)table_of(object, DT_VERSYM) : NULL;
    if (!versions || !is_only_read(object, (uintptr_t)versions))
        return;
    uintptr_t page = (uintptr_t)versions & -getauxval(AT_PAGESZ);
    size_t count = 0;
    ElfW(Half) * places[MAX_REVEALED], *last = versions;
    for (; *names && count < MAX_REVEALED; names++) {
        struct lookup lookup = look_up(object, *names, false);
        places[count] = lookup.best ? versions + (lookup.best - lookup.symbols) : NULL;
        last = places[count] > last ? places[count] : last;
        count += lookup.best != NULL;
    }
    long size = (long)((uintptr_t)(last + 1) - page);
    if (SYSTEM_CALL(SYS_mprotect, (long)page, size, PROT_READ | PROT_WRITE))
        return;
    while (count--)
        *places[count] &= (ElfW(Half)) ~VERSION_HIDDEN;
    SYSTEM_CALL(SYS_mprotect, (long)page, size, PROT_READ);
}

static void *object_symbol(const struct link_map *object, const char *name, bool first_version)
{
    struct lookup lookup = look_up(object, name, first_version);
    if (!lookup.best)
        return NULL;
    ElfW(Addr) address = object->l_addr + lookup.best->st_value;
    if (ELF64_ST_TYPE(lookup.best->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return (void *)address;
}

/* Objects up to libc are never unloaded. If libc comes before this library, no hook is called. */
void *symbol_after_us(const struct link_map *object, const char *name, bool first_version)
{
    object = own_object(object);
    void *address = NULL;
    while (!address && object && (object = object->l_next))
        address = object_symbol(object, name, first_version);
    return address;
}

static const char *next_name(const struct link_map *object, ElfW(Sxword) tag,
                             const ElfW(Dyn) * *entry)
{
    const char *strings = object->l_ld ? table_of(object, DT_STRTAB) : NULL;
    for (*entry = *entry ? *entry + 1 : object->l_ld; strings && (*entry)->d_tag != DT_NULL;
         ++*entry)
        if ((*entry)->d_tag == tag)
            return strings + (*entry)->d_un.d_val;
    return NULL;
}

bool object_names_auditor(const struct link_map *object)
{
    return object->l_ld && (table_of(object, DT_AUDIT) || table_of(object, DT_DEPAUDIT));
}

const char *object_soname(const struct link_map *object)
{
    const char *name = next_name(object, DT_SONAME, &(const ElfW(Dyn) *){NULL});
    return name ? name : "";
}

const char *object_next_need(const struct link_map *object, const ElfW(Dyn) * *entry)
{
    return next_name(object, DT_NEEDED, entry);
}
