/* Variables, programs and libraries that get special treatment by their name. docs/envprop.7.rst
 * has the same lists. */
#ifndef ENVPROP_SPECIAL_H
#define ENVPROP_SPECIAL_H

#include "base/text.h"

/* envprop's own; no rule can touch them. */
bool name_is_reserved(struct span name);
/* Describes one host or one launch, so a glob keeps it only below a rank's start. */
bool name_is_local(struct span name);
/* Its value is never printed, traced or put in a public place. */
bool name_looks_secret(struct span name);
/* Whether it has such a variable as %{env.NAME}, so that its result is secret too. */
bool template_reads_secret(const char *template);

bool is_shell(struct span program_name);
/* A sanitizer's runtime, which must be the first entry of LD_PRELOAD. */
bool library_goes_first(const char *path);

#endif
