/* --trace, --observe and --why. */
#ifndef ENVPROP_QUESTIONS_H
#define ENVPROP_QUESTIONS_H

#include "request/request.h"

option_handler note_trace, note_observe, note_why, note_diff, note_check;

#endif
