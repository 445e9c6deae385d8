/* --why NAME: which ranks have a variable, and where the others lost it. */
#ifndef ENVPROP_TRACE_WHY_H
#define ENVPROP_TRACE_WHY_H

#include <stdio.h>

#include "trace/model.h"

/* command is for the suggested fix; NULL if it is not known. */
void why_report(FILE *out, struct trace *trace, const char *name, const char *command);

#endif
