/* The shell code that sets the payload in the login shell, after its start-up files. */
#ifndef ENVPROP_SCRIPT_H
#define ENVPROP_SCRIPT_H

#include "common/shellcode.h"
#include "helper/bridges/driver.h"

enum fate script_fate(const char *entry);
/* It ends by running last, a command that is valid in every shell. For the user's command, the
 * shell itself gets functions and the rules for its host too. */
const char *script_for(const struct crossing *crossing, char letter, bool is_for_user,
                       const char *last);

#endif
