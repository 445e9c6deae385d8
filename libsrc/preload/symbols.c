#include "preload/symbols.h"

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
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ||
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

void *object_symbol(const struct link_map *object, const char *name, bool first_version)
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
        return NULL;
    if (gnu && gnu[0])
        search_gnu_table(&lookup, gnu);
    else if (classic)
        search_classic_table(&lookup, classic);
    return lookup.best ? (void *)(object->l_addr + lookup.best->st_value) : NULL;
}
