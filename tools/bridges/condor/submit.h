/* What a condor_submit call says about its jobs' environment. */
#ifndef ENVPROP_SUBMIT_H
#define ENVPROP_SUBMIT_H

#include "common/words.h"

/* The values that one command has where jobs are queued, each once; "" where it has none. */
struct submit_command {
    const char *spelling;
    const char *current;
    struct words queued;
};

struct submit {
    struct submit_command getenv, environment;
    size_t append_place; /* in argv: after the user's own -append, before any -queue */
    bool submits_nothing;
    const char *doubt; /* why the above may be wrong, or NULL */
};

/* Reads the arguments and the submit file; standard input stays as it was. */
struct submit submit_read(const struct words *argv);
/* Reads the statements of one file's text. overrides are those of -append. */
void submit_read_text(struct submit *submit, const char *text, const struct words *overrides);

#endif
