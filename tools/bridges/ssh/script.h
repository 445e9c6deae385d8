/*
 * The shell code that delivers the payload. It is sent ahead of the remote command's standard
 * input, never in a command line, which every user of a host can read.
 */
#ifndef ENVPROP_SCRIPT_H
#define ENVPROP_SCRIPT_H

#include "bridges/driver.h"

enum {
    SCRIPT_HEADER_LINES = 4
};

enum fate script_fate(const char *entry);
/* A fixed line, then one line each for sh, csh and fish. */
const char *script_header(const struct crossing *crossing, const char *host);
/* command, after a prefix that reads the header: from file, which it removes, or else from
 * standard input. It sets the variables in the login shell itself, after the start-up files. */
const char *script_command(const char *command, const char *host, const char *file);

#endif
