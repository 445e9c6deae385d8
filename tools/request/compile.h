/* Turns a request into a plan, or into text for --dry-run. */
#ifndef ENVPROP_COMPILE_H
#define ENVPROP_COMPILE_H

#include "request/request.h"

/* ENVPROP_PLAN's value. outer is its value in a nested call, else NULL. */
const char *compile_plan(const struct request *request, const char *outer);
void print_rules(const struct request *request, const char *compiled);

#endif
