/* Tells from a file whether a preloaded library will get into the program that it holds. */
#ifndef ENVPROP_INSPECT_H
#define ENVPROP_INSPECT_H

#include "base/text.h"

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

enum {
    SCRIPT_LINE_SIZE = 256,
    LOADER_PATH_SIZE = SCRIPT_LINE_SIZE,
};

/* Returns false unless the file is a dynamic program. */
bool inspect_loader(const char *path, char loader[LOADER_PATH_SIZE]);

/* The base name of what "#!/usr/bin/env NAME" starts; empty for any other file. It lies in line. */
struct span inspect_env_interpreter(const char *path, char line[SCRIPT_LINE_SIZE]);

#endif
