/* Selectors: each limits the rules that follow it. */
#ifndef ENVPROP_SELECTORS_H
#define ENVPROP_SELECTORS_H

#include "request/request.h"

/* Adds to the selectors in force. A program's globs may be joined by PROGRAM_SEPARATOR. */
void push_selector(struct request *request, struct directive given);
/* On the command line, where a selector after a rule starts a new group. */
option_handler add_selector;
/* Fails if the last selector has had no rule. */
void require_rule_after_selector(const struct request *request);
/* Fails if value cannot be one such selector. */
void check_selector(const struct directive *given);

#endif
