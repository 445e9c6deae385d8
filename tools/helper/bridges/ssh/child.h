/* The relay stands where ssh stood: to the caller, its signals, descriptors and end are ssh's. */
#ifndef ENVPROP_CHILD_H
#define ENVPROP_CHILD_H

#include <poll.h>
#include <sys/types.h>

#include "common/words.h"

void process_take_over(void);
/* The child ends when this process does. */
pid_t process_fork(void);
/* Starts ssh, which then gets the signals that are sent here. */
pid_t process_start(const char *path, const struct words *argv, const struct words *env, int input,
                    int output);
/* Call once it has been reaped, for its id may be given to another. */
void process_forget_ssh(void);
/* Like poll, but it also returns when a child ends or the window changes. */
void process_wait(struct pollfd ends[], size_t count, int milliseconds);
/* Returns false if nobody reads any more, or the caller has asked ssh to end. */
bool process_write(int fd, struct span bytes);
bool process_was_signalled(void);
/* Closes the caller's descriptors beyond the standard three, as ssh does. */
void process_close_inherited(void);
/* Closes all but standard input and fd. */
void process_keep_only(int fd);

#endif
