/* What must never be printed, traced or published. All that does one of these asks here. */
#ifndef ENVPROP_SECRETS_H
#define ENVPROP_SECRETS_H

#include "plan/plan.h"

/* A shorter value, such as "1" or "true", stands in others by chance. */
enum {
    MIN_COPIED_SIZE = 8
};

enum secrecy {
    SECRET_NOT,
    SECRET_IN_PART, /* a list, of which some entries may be shown */
    SECRET_WHOLLY,
};

/* text is NAME=VALUE, or with is_word any word of a command. */
enum secrecy secrecy_of(const struct plan *plan, const char *text, bool is_word);
bool list_entry_is_shown(struct span entry);

/* Whether any of it is secret. */
bool is_secret(const struct plan *plan, const char *entry);
bool is_secret_word(const struct plan *plan, const char *word);

/* Begins what stands for a value or an entry that is not shown. */
#define HIDDEN "(hidden"

/* Whether any value that holds this entry's is a secret too. */
bool is_worth_copying(const struct plan *plan, const char *entry, bool into_path);

#endif
