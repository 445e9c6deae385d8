/* --check: whether the plan was carried out in full. */
#ifndef ENVPROP_CHECK_H
#define ENVPROP_CHECK_H

#include <stdio.h>

#include "trace/model.h"

/* Prints each fault, or one line if there is none. Returns whether all is well. */
bool check_report(FILE *out, struct trace *trace);

#endif
