/* The shell code that sets the payload in the login shell, after its start-up files. */
#ifndef ENVPROP_SCRIPT_H
#define ENVPROP_SCRIPT_H

#include "bridges/driver.h"

#define SAVED_FLAGS "envprop_flags"

/* As the prefix names them. */
enum dialect_letter {
    DIALECT_SH = 'p',
    DIALECT_CSH = 'c',
    DIALECT_FISH = 'f',
};

enum fate script_fate(const char *entry);
/* It ends by running last, a command that is valid in every shell. */
const char *script_for(const struct crossing *crossing, const char *host, char letter,
                       const char *last);

#endif
