/* Takes back what late rules did: a launcher below a rank starts afresh. */
#ifndef ENVPROP_UNDO_H
#define ENVPROP_UNDO_H

#include "launch/log.h"
#include "plan/edit.h"

/* Call before rule changes its variable to entry. */
void note_change(struct log *log, const struct edit *edit, const struct rule *rule,
                 const char *entry);

/* Takes back each fired rule for which chosen is true, and marks it as not fired. */
void undo_rules(struct log *log, struct edit *edit,
                bool (*chosen)(const struct rule *rule, const void *context), const void *context);

#endif
