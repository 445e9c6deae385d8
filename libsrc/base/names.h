/* The names and sizes that all parts of envprop agree on. */
#ifndef ENVPROP_NAMES_H
#define ENVPROP_NAMES_H

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define PLAN_VARIABLE "ENVPROP_PLAN"
#define STATE_VARIABLE "ENVPROP_STATE"
#define PARENT_VARIABLE "ENVPROP_LINK"
#define DISABLE_VARIABLE "ENVPROP_DISABLE"

#define LIBRARY_FILE "libenvprop.so"
#define HELPER_FILE "envprop-hop"

/* The helper's first argument: what it is asked to do. */
#define HELPER_COMMAND "--command"
#define HELPER_START "--start"
#define HELPER_SEARCH "--search"
#define HELPER_TASK "--task"
#define HELPER_RESUME "--resume"

/* The items in the file that HELPER_RESUME reads. */
enum resume_kind {
    RESUME_FILE = 'f',
    RESUME_ARGUMENT = 'a',
    RESUME_ENTRY = 'e',
};

/* A Slurm task starts as: SHELL -c SCRIPT MARK COMMAND... (see tools/hop/slurm/standin.h) */
#define SHIM_SHELL "/bin/sh"
#define SHIM_NAME "envprop-task"
#define SHIM_NAME_PLACE 3

/* The kernel's limit on one NAME=VALUE or one argument, without its NUL. */
#define MAX_STRING_SIZE 131071

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
