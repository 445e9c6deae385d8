/* What comes before and after the user's own rules, for envprop-run and a saved launch alike. */
#ifndef ENVPROP_BEGIN_H
#define ENVPROP_BEGIN_H

#include "request/request.h"

/* Begins a chain, or joins the one that environ belongs to. */
struct request request_begin(void);
/* Adds what the rules need besides themselves, and returns ENVPROP_PLAN's value. */
const char *request_complete(struct request *request);
/* Returns only if the chain is enabled and the installation is whole. */
void request_check_start(const struct request *request, char *const command[]);
_Noreturn void request_start(const struct request *request, const char *plan,
                             char *const command[]);

/* For --dry-run. */
void print_rules(const struct request *request, const char *compiled);

#endif
