/* The state's log, opened for editing. */
#ifndef ENVPROP_LOG_H
#define ENVPROP_LOG_H

#include "plan/state.h"

struct log_item {
    char kind; /* 0 once it is removed */
    uint32_t rule;
    const char *text;
};

struct log {
    struct log_item *items;
    size_t count;
};

struct log log_decode(struct span bytes);
struct span log_encode(const struct log *log);
void log_add(struct log *log, char kind, uint32_t rule, const char *text);

void log_forget(struct log *log, uint32_t rule);

/* Facts about the job, which outlast the variables that told them. NULL if unknown. */
const char *log_fact(const struct log *log, char kind);
bool log_kind_is_fact(char kind);
void log_forget_fact(struct log *log, char kind);
/* Does nothing if text is NULL. */
void log_note_fact(struct log *log, char kind, const char *text);

#endif
