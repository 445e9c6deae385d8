/* Makes a login shell put back, after its login files, what these have changed of the rules'
 * values.
 */
#ifndef ENVPROP_LAUNCH_LOGIN_H
#define ENVPROP_LAUNCH_LOGIN_H

#include "launch/launch.h"

/* Saves the values in the shell's environment, and has the shell ask for them. */
void login_prepare(struct launch *launch);
/* The answer: code for that shell, whose variables are now env. */
const char *login_repair(struct words *env, const char *shell);

#endif
