/* The symbol tables of loaded objects, read without locks or memory. */
#ifndef ENVPROP_SYMBOLS_H
#define ENVPROP_SYMBOLS_H

#include <link.h>
#include <stdbool.h>

/* In place of dlsym, which glibc before 2.34 has only where the program loads libdl.
 * Its default version, or with first_version a superseded one if it has any. NULL if missing. */
void *symbol_after_us(const struct link_map *object, const char *name, bool first_version);

/* A hook for a function that only newer C libraries have is exported as a hidden version, so a
 * program that probes for the function does not find it. This lets dlsym find it. */
void reveal_own_symbol(const struct link_map *object, const char *name);

/* Empty if it has none. */
const char *object_soname(const struct link_map *object);
/* The next library that it names after *entry, which is NULL at first; NULL after the last. */
const char *object_next_need(const struct link_map *object, const ElfW(Dyn) * *entry);

#endif
