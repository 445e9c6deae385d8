/* The options that make rules about variables. */
#ifndef ENVPROP_RUN_RULES_H
#define ENVPROP_RUN_RULES_H

#include "run/request.h"

/* NAME, GLOB or NAME=VALUE. */
option_handler add_keep;
/* NAME=VALUE for set, default, prepend and append. */
option_handler add_assignment;
option_handler add_optional_assignment;
/* NAME or GLOB for unset, secret and public. */
option_handler add_name_glob;
option_handler add_wrap;
void check_variable_name(const struct directive *given);
/* --rank-env and its kin. */
option_handler add_variable_name;
/* Any text that is not empty. */
option_handler add_setting;

#endif
