/* What it takes to set variables and functions in a shell that is already running. */
#ifndef ENVPROP_SHELLCODE_H
#define ENVPROP_SHELLCODE_H

#include "common/words.h"

#include <stdio.h>

/* The shell variable that holds $- while tracing is off, and what turns that off and on again. */
#define SAVED_FLAGS "envprop_flags"
#define SH_HUSH "{ " SAVED_FLAGS "=$-; set +xv; } 2>/dev/null; "
#define SH_UNHUSH                                                                                  \
    "case $" SAVED_FLAGS " in *v*) set -v;; esac; case $" SAVED_FLAGS                              \
    " in *x*) unset " SAVED_FLAGS "; set -x;; *) unset " SAVED_FLAGS ";; esac\n"

/* The ssh prefix names them so. */
enum dialect_letter {
    DIALECT_SH = 'p',
    DIALECT_CSH = 'c',
    DIALECT_FISH = 'f',
};

/* In its forms, \1 stands for a name and \2 for a quoted text. */
struct dialect {
    char letter;
    void (*quote)(FILE *out, const char *text);
    const char *set, *unset, *prepend, *append;
    const char *if_readable, *if_succeeds, *otherwise_run; /* the last two take code for /bin/sh */
    const char *obey, *pid;
    const char *hush, *unhush; /* a start-up file may have turned tracing on */
};

const struct dialect *dialect_of(char letter);
void write_form(FILE *out, const struct dialect *dialect, const char *form, struct span name,
                const char *text);
void write_each(FILE *out, const struct dialect *dialect, const char *form,
                const struct words *entries);

/* One command that runs what program prints. arguments are code. */
const char *code_to_obey(const struct dialect *dialect, const char *program, const char *arguments);

/* What that program has to print for this code. */
const char *code_to_be_obeyed(const struct dialect *dialect, const char *code);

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
