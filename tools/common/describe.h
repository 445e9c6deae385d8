/* The plan's rules as the options that make them, for messages. */
#ifndef ENVPROP_DESCRIBE_H
#define ENVPROP_DESCRIBE_H

#include "common/words.h"
#include "plan/plan.h"

/* NULL for an item that no option makes. Secrets are left out. */
const char *describe_item(const struct plan *plan, const struct rule *rule);
/* A rule after its selectors. */
const char *describe_rule(const struct plan *plan, const struct rule *rule);

/* For a list that is secret in part. stand_in may be NULL, to leave such entries out. */
const char *list_without_secrets(const char *list, const char *stand_in);

/* Whether a secret stands in the rule's own text. */
bool rule_holds_secret(const struct plan *plan, const struct rule *rule);
/* What to call it in a list of such secrets. */
const char *rule_label(const struct rule *rule);

#endif
