/* Shell patterns: *, ? and [...]. */
#ifndef ENVPROP_GLOB_H
#define ENVPROP_GLOB_H

#include "base/text.h"

bool glob_is_pattern(struct span text);
bool glob_match(struct span pattern, struct span text);
bool glob_match_any_of(const char *patterns, const char *separators, struct span text);
/* patterns is separated by blanks. */
bool glob_match_any(const char *patterns, struct span text);

#endif
