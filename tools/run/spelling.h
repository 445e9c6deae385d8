/* Finds what a mistyped word was meant to be. envprop only ever says so, and never acts on it. */
#ifndef ENVPROP_SPELLING_H
#define ENVPROP_SPELLING_H

#include "common/words.h"

/* How many letters have to be added, dropped, replaced or swapped. Case does not count. */
size_t edit_distance(const char *typed, const char *known);
/* The nearest of known, if it is near enough to be meant; else NULL. */
const char *likely_word(const char *typed, const struct words *known);
/* A name or glob, one slip away from typed, that matches a variable of this process; or NULL. */
const char *likely_variable(const char *typed);
/* "; did you mean WORD?", or nothing for NULL. */
const char *suggestion(const char *word);

#endif
