/* Shell patterns: *, ? and [...]. */
#ifndef ENVPROP_GLOB_H
#define ENVPROP_GLOB_H

#include "base/text.h"

bool glob_is_pattern(struct span text);
bool glob_match(struct span pattern, struct span text);

/* A table of patterns that ends in NULL. NULL itself is the empty set. */
typedef const char *const *glob_set;
#define SET(...) ((const char *const[]){__VA_ARGS__, NULL})
bool set_has(glob_set set, struct span text);
#define IS_ANY(text, ...) set_has(SET(__VA_ARGS__), text)
/* The same for patterns in one text, with "|" between them. That may be NULL. */
bool any_matches(const char *patterns, struct span text);

static inline bool next_pattern(const char **rest, struct span *pattern)
{
    const char *end = pattern->at = *rest;
    if (!end)
        return false;
    while (*end && *end != '|')
        end++;
    pattern->size = (size_t)(end - pattern->at);
    *rest = *end ? end + 1 : NULL;
    return true;
}

#endif
