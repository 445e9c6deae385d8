/* Knows a shell that is about to read login files and then run a command. */
#ifndef ENVPROP_LOGIN_H
#define ENVPROP_LOGIN_H

#include "base/text.h"

/* How envprop can act after the login files. */
enum login_way {
    LOGIN_NONE,
    LOGIN_BY_BASH_ENV,
    LOGIN_BY_PREFIX,
    LOGIN_BY_SOURCE, /* tcsh gets a command that reads the script */
    LOGIN_BY_OPTION, /* fish has one for this */
    LOGIN_OUT_OF_REACH,
};

struct login {
    enum login_way way;
    const char *shell;
    size_t text_place; /* in argv, of the command or the script */
};

/* argv is the shell's own, with the script that it runs. */
struct login login_of(char *const argv[], char *const envp[]);

/* With no descriptor, so that another process can prepare it. */
bool login_is_mended_by_words(enum login_way way);

#endif
