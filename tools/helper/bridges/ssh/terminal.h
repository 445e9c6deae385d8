/*
 * ssh asks for a remote terminal only if its input is one. So behind the relay it gets a terminal
 * of its own, and what it does to that is done to the caller's.
 */
#ifndef ENVPROP_TERMINAL_H
#define ENVPROP_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Opens one like standard input: ends[0] for ssh, and ends[1] to write to. */
void terminal_open(int ends[2]);
/* Copies the modes to standard input if ssh has changed them. Returns whether it has. */
bool terminal_follow_modes(int own);
/* Tells ssh, unless that is 0, if the size has changed. */
void terminal_copy_size(int own, pid_t ssh);
void terminal_restore(void);

#endif
