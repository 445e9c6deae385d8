/* Gets the header to ssh without disturbing the remote command's own input. */
#ifndef ENVPROP_FEED_H
#define ENVPROP_FEED_H

#include "common/words.h"

/* Makes standard input the header alone. */
void feed_alone(const char *header);
/* Makes standard input the header, followed by what it was. */
void feed_before_input(const char *header);

/*
 * A terminal would echo the header. So another connection, ssh with argv, leaves it in a private
 * file, and removes that when this process ends. Returns the file's name, or NULL.
 */
const char *feed_through_file(const char *header, const char *ssh, struct words *argv,
                              const struct words *env);

#endif
