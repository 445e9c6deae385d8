/* Looks a symbol up in one loaded object's hash table, without locks or memory. */
#ifndef ENVPROP_SYMBOLS_H
#define ENVPROP_SYMBOLS_H

#include <link.h>
#include <stdbool.h>

/* Its default version, or with first_version a superseded one if it has any. NULL if missing. */
void *object_symbol(const struct link_map *object, const char *name, bool first_version);

#endif
