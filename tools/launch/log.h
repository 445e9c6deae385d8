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

struct log log_open(const struct state *state);
void log_add(struct log *log, char kind, uint32_t rule, const char *text);
void log_close(const struct log *log, struct state *state);

/* Facts about the job, which outlast the variables that told them. NULL if unknown. */
const char *log_fact(const struct state *state, char kind);
/* Does nothing if text is NULL. */
void log_note_fact(struct state *state, char kind, const char *text);

#endif
