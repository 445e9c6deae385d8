/* The options that change a process, and no variable: --limit and --output. */
#ifndef ENVPROP_RUN_PROCESS_H
#define ENVPROP_RUN_PROCESS_H

#include "request/request.h"

option_handler add_limit, add_output;

#endif
