/* LD_PRELOAD is a list, and the plan has one rule for each entry that must not be lost. */
#ifndef ENVPROP_ENTRIES_H
#define ENVPROP_ENTRIES_H

#include "request/request.h"

void add_preload_entry(struct request *request, struct directive directive, const char *path);
/* A bare name, and a path that the loader expands, stay as they are. */
const char *preload_made_absolute(const struct origin *origin, const char *path);
/* The entries that LD_PRELOAD has now. Makes the relative ones absolute in the environment. */
void add_inherited_preloads(struct request *request);
void add_own_library(struct request *request, const char *library);

#endif
