/* Writes records. Each host has its own file, since NFS has no atomic append across hosts. */
#ifndef ENVPROP_TRACEFILE_H
#define ENVPROP_TRACEFILE_H

#include "record/parent.h"
#include "record/record.h"

enum {
    MAX_TRACE_FOLDER_SIZE = 700
};

/* Dated now, from this process. A node of 0 gets a new id. */
struct record_head trace_head(const struct plan *plan, char kind, uint64_t node, uint64_t parent,
                              const char *name);
/* For a program that has started with envp: of that kind if its parent has recorded the call. */
struct record_head trace_head_on_arrival(const struct plan *plan, char kind, const char *name,
                                         char *const envp[]);
/* Makes the folder if need be. Returns 0 or an error number; no error ever reaches the job. */
int trace_write(const struct plan *plan, struct span record);

#endif
