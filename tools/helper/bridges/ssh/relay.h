/*
 * ssh's parent, which holds the caller's input back until the prefix has asked for the values.
 *
 * A forced command never asks, and looks like a slow login. So if input is waiting, the relay gives
 * up after a while and passes it on. Should the prefix then ask after all, the command has not run,
 * and the call is made again: once with a longer wait, unless the login was only waiting for its
 * input, and then as it was typed.
 */
#ifndef ENVPROP_RELAY_H
#define ENVPROP_RELAY_H

#include "helper/bridges/driver.h"
#include "helper/bridges/ssh/prefix.h"

struct relay {
    struct crossing crossing;
    const char *host, *command;
    struct words typed, prefixed; /* the two forms of the call */
    struct prefix prefix;
    bool runs_users_command; /* and no launcher's daemon */
    bool has_input, has_terminal;
    int seconds; /* to wait for the prefix, from the login on */
};

_Noreturn void relay_run(const struct relay *relay);

#endif
