/* ssh as the relay's child. To the caller, the relay's signals, input, terminal and end are ssh's.
 */
#ifndef ENVPROP_CHILD_H
#define ENVPROP_CHILD_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/words.h"

/* Opens /dev/null in place of each closed one, as ssh does. */
void process_open_standard_streams(void);
/* Starts ssh, which then gets the signals that are sent here. */
pid_t process_start(const char *path, const struct words *argv, const struct words *env, int input,
                    int output);
/* Call once it has been reaped, for its id may be given to another. */
void process_forget_ssh(void);
/* Like poll, but it also returns when a child ends or the window changes. */
void process_wait(struct pollfd ends[], size_t count, int milliseconds);
/* Returns false if nobody reads any more, or the caller has asked ssh to end. */
bool process_write(int fd, struct span bytes);

/* Moves what is waiting without a copy. Returns false where read and write have to do it. */
bool process_splice(int from, int to);
/* Closes the caller's descriptors beyond the standard three, as ssh does. */
void process_close_inherited(void);

/* Passes the caller's input to ssh. It runs in a process of its own, so that unread output never
 * holds the input up. It first repeats what earlier calls took, and ends when ssh does. */
pid_t input_pass_on(int to, bool keeps_copy);
/* Whether all that was passed on can be repeated. */
bool input_is_whole(void);

/* ssh asks for a remote terminal only if its input is one. So it gets one of its own, like standard
 * input: ends[0] for ssh, and ends[1] to write to. */
void terminal_open(int ends[2]);
/* Copies the modes to standard input if ssh has changed them. Returns whether it has. */
bool terminal_follow_modes(int own);
/* Tells ssh if the size has changed. */
void terminal_copy_size(int own);
void terminal_restore(void);

#endif
