/* --diff: a comparison, for people. */
#ifndef ENVPROP_DIFF_H
#define ENVPROP_DIFF_H

#include <stdio.h>

#include "trace/compare.h"

/* The odd receivers come first. Unless is_whole, what does not fit a screen is only counted. */
void print_differences(FILE *out, struct trace *trace, const struct comparison *comparison,
                       bool is_whole);
/* The line for a comparison that has found none. */
void print_likeness(FILE *out, const struct comparison *comparison);
const char *hops_text(const struct trace *trace, struct difference *difference);

#endif
