/* What it takes to set variables and functions in a shell that is already running. */
#ifndef ENVPROP_SHELLCODE_H
#define ENVPROP_SHELLCODE_H

#include "common/words.h"

/* The shell variable that holds $- while tracing is off, and what turns that off and on again. */
#define SAVED_FLAGS "envprop_flags"
#define SH_HUSH "{ " SAVED_FLAGS "=$-; set +xv; } 2>/dev/null; "
#define SH_UNHUSH                                                                                  \
    "case $" SAVED_FLAGS " in *v*) set -v;; esac; case $" SAVED_FLAGS                              \
    " in *x*) unset " SAVED_FLAGS "; set -x;; *) unset " SAVED_FLAGS ";; esac\n"

/* False where some shell refuses the name or acts on it. */
bool shells_take(struct span name);

/* The function that bash exports under this variable's name, or NULL. */
const char *function_of(struct span variable);
/* The variable of env that holds this function, or NULL. */
const char *function_variable(char *const envp[], const char *function);
/* Code that defines and exports the functions among entries, and removes those among names. It does
 * nothing in another shell than bash. */
const char *functions_code(const struct words *entries, const struct words *names);

#endif
