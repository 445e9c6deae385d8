/* What the kernel tells of this host and of a process on it. */
#ifndef ENVPROP_PROC_H
#define ENVPROP_PROC_H

#include <stdint.h>

#include "base/glob.h"

enum {
    HOST_NAME_SIZE = 65
};

void full_host_name(char name[HOST_NAME_SIZE]);
void short_host_name(char name[HOST_NAME_SIZE]);

/* In these a pid of 0 is this process. The first two give 0 for none. */
int32_t parent_of(int32_t pid);
int32_t tracer_of(int32_t pid);
bool process_is_named(int32_t pid, glob_set names);

/* A debugger takes the next program that such a process executes for the user's. Other tracers,
 * such as strace, follow any number. */
bool is_debugged(int32_t pid);

#endif
