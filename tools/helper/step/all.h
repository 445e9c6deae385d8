/* The helper's side of the names that a job under --all has unset; see plan/unset.h. */
#ifndef ENVPROP_ALL_H
#define ENVPROP_ALL_H

#include "common/words.h"
#include "plan/view.h"

/* Empty without --all. */
struct words names_unset_by_job(const struct view *view);
/* The list's entry: the names in seen, which may be NULL, and those of entries. */
const char *seen_with_names(const char *seen, const struct words *entries);

#endif
