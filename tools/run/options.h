/* The one table of options, which the command line and configuration files share. */
#ifndef ENVPROP_RUN_OPTIONS_H
#define ENVPROP_RUN_OPTIONS_H

#include "run/request.h"

struct option_row {
    const char *name;
    char letter;
    char kind;
    option_handler *handle;
    const char *value_name; /* NULL for a switch */
    const char *help;
    bool only_on_command_line;
};

/* Reads the automatic files and the options. Returns the index of COMMAND. */
int options_parse(struct request *request, int argc, char *argv[]);

/* The option that a configuration file's key stands for, or NULL. */
const struct option_row *option_for_key(const char *key);
const char *nearest_key(const char *key);
void option_apply(struct request *request, const struct option_row *row, const char *value,
                  struct origin origin);

#endif
