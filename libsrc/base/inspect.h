/* Tells from a file whether a preloaded library will get into the program that it holds. */
#ifndef ENVPROP_INSPECT_H
#define ENVPROP_INSPECT_H

enum binary {
    BINARY_UNKNOWN,
    BINARY_DYNAMIC,
    BINARY_STATIC,
    BINARY_PRIVILEGED,
    BINARY_FOREIGN,
    BINARY_SCRIPT,
    BINARY_SHELL_SCRIPT,
};

enum binary inspect_binary(const char *path);

#endif
