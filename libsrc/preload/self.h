/* How the running program was started, so that it can be started again. */
#ifndef ENVPROP_SELF_H
#define ENVPROP_SELF_H

#include "preload/depart.h"

/* The auxiliary vector's entry, or 0. envp is the one that the kernel laid out. */
unsigned long auxiliary_value(char *const envp[], unsigned long type);

/* Fills in file and argv. Returns false if /proc does not tell, or the arena is full. */
bool self_describe(struct arena *arena, char *const envp[], struct start *start);

#endif
