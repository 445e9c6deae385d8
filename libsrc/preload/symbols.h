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

#endif
