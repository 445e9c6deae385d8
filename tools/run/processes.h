/* The options that change a process, and no variable: --limit and --output. */
#ifndef ENVPROP_PROCESSES_H
#define ENVPROP_PROCESSES_H

#include "request/request.h"

option_handler add_limit, add_output;

#endif
