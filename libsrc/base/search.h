/* Finds out whether a program can be started, before the helper is put in its place. */
#ifndef ENVPROP_SEARCH_H
#define ENVPROP_SEARCH_H

#include "base/arena.h"

bool is_runnable(const char *path);
bool is_same_file(const char *left, const char *right);
/* The file that execvp would run, or NULL. search_path is PATH's value, or NULL. */
const char *search_program(struct arena *arena, const char *file, const char *search_path);

#endif
