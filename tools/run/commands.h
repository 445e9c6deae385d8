/* The options whose value is a command: --wrap and --set-from. */
#ifndef ENVPROP_COMMANDS_H
#define ENVPROP_COMMANDS_H

#include "request/request.h"

option_handler add_wrap;
/* NAME=COMMAND. */
option_handler add_set_from;

#endif
