/* Passes the caller's input to ssh, and keeps its start for another call. */
#ifndef ENVPROP_INPUT_H
#define ENVPROP_INPUT_H

#include <stdbool.h>
#include <sys/types.h>

/* In a process of its own, so that unread output never holds the input up. It first repeats what
 * earlier calls took, and ends when ssh does. */
pid_t input_pass_on(int to, bool keeps_copy);
/* Whether all that was passed on can be repeated. */
bool input_is_whole(void);

#endif
