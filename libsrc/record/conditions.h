/* What a record tells of a process besides its variables. */
#ifndef ENVPROP_CONDITIONS_H
#define ENVPROP_CONDITIONS_H

#include "record/record.h"

enum {
    RECORDED_LIMITS = 16 /* the kernel's, by their numbers */
};

/* This process's limits and umask. No other thread may run, since the umask is read by setting it.
 */
void record_put_limits(struct record *record, char tag);
void record_put_folder(struct record *record, char tag);

#endif
