/* Makes a login shell put back, after its login files, what these have changed of the rules'
 * values.
 */
#ifndef ENVPROP_LOGIN_FILES_H
#define ENVPROP_LOGIN_FILES_H

#include "helper/step/hop.h"

/* Saves the values in the shell's environment, and has the shell ask for them. */
void login_prepare(struct hop *hop);
/* The answer: code for that shell, whose variables are now env. */
const char *login_repair(struct words *env, const char *shell);

#endif
