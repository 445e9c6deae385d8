/* What must never be printed, traced or published. All that does one of these asks here. */
#ifndef ENVPROP_SECRETS_H
#define ENVPROP_SECRETS_H

#include "plan/plan.h"

/* A shorter value, such as "1" or "true", stands in others by chance. */
enum {
    MIN_COPIED_SIZE = 8
};

/* text is NAME=VALUE, or any word of a command. */
bool is_secret(const struct plan *plan, const char *text);

/* Whether any value that holds this entry's is a secret too. */
bool is_worth_copying(const struct plan *plan, const char *entry);

#endif
