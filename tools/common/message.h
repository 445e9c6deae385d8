/* One-line messages on standard error. */
#ifndef ENVPROP_MESSAGE_H
#define ENVPROP_MESSAGE_H

#include "common/memory.h"

enum {
    STATUS_FAILED = 125,
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127,
};

/* What each line begins with, before a colon. */
extern const char *message_source;

void notice(const char *form, ...) PRINTF_LIKE(1);
_Noreturn void fail(const char *form, ...) PRINTF_LIKE(1);
/* Ends as env does when it cannot start a program. */
_Noreturn void fail_to_start(const char *program, int error);

/* text with its control characters escaped, so that it cannot steer a terminal. */
const char *printable(const char *text);

#endif
