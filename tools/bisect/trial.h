/* One run of the job under --bisect, with its output in a file and its records in a folder. */
#ifndef ENVPROP_TRIAL_H
#define ENVPROP_TRIAL_H

#include "trace/model.h"

struct trials {
    /* Goes on as an envprop-run with these options and values after the user's. It does not return.
     */
    void (*start)(const struct words *options, void *context);
    void *context;
    const char *folder;
    int count;
    bool has_failed; /* any of them */
    double longest;  /* in seconds */
};

struct trial {
    enum {
        TRIAL_PASSED,
        TRIAL_FAILED,
        TRIAL_TOO_LONG,
        TRIAL_INTERRUPTED
    } outcome;
    int status;
    struct trace *trace; /* NULL if nothing was recorded */
    const char *output;
};

/* From here on, Ctrl-C ends a trial and not this process. */
void trials_begin(void);
struct trial trial_run(struct trials *trials, struct words options);
/* Names the flag by which that program would wait for its job. */
_Noreturn void refuse_without_wait(const char *program);
/* Fails if command is a submission without that flag. */
void refuse_submission_without_wait(char *const command[]);

#endif
