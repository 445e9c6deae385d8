/* Tells from a file whether a preloaded library will get into the program that it holds. */
#ifndef ENVPROP_INSPECT_H
#define ENVPROP_INSPECT_H

#include "base/arena.h"

enum binary {
    BINARY_UNKNOWN,
    BINARY_DYNAMIC,
    BINARY_GO, /* dynamic, but it starts programs by its own system calls */
    BINARY_STATIC,
    BINARY_PRIVILEGED,
    BINARY_FOREIGN,
    BINARY_SCRIPT,
    BINARY_SHELL_SCRIPT,
};

enum binary inspect_binary(const char *path);

/* It is setuid or setgid to someone else. This opens no file. */
bool gains_privilege(const char *path);

enum {
    SCRIPT_LINE_SIZE = 256,
    LOADER_PATH_SIZE = SCRIPT_LINE_SIZE,
};

/* Returns false unless the file is a dynamic program. */
bool inspect_loader(const char *path, char loader[LOADER_PATH_SIZE]);

struct interpreter {
    struct span name; /* its base name, which lies in line; empty if the file is no script */
    bool is_by_env;   /* as after "#!/usr/bin/env" */
};

struct interpreter inspect_interpreter(const char *path, char line[SCRIPT_LINE_SIZE]);

/* The first digits of a program's or a library's, if it has one. */
void put_build_id(struct arena *arena, const char *path);

#endif
