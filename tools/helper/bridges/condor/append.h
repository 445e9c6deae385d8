/* Finds the -append options that bring entries into every job and change nothing else. */
#ifndef ENVPROP_APPEND_H
#define ENVPROP_APPEND_H

#include "helper/bridges/condor/ads.h"

/* Names what the jobs' LD_PRELOAD is to be, where getenv cannot bring it. */
#define WANTED_PRELOAD_VARIABLE "ENVPROP_PRELOAD"

/* plain is what the call queues without them, and env is condor_submit's. The entries of ignored
 * may change. Returns false if no way works. */
bool append_for_entries(const struct ads *plain, const struct words *env,
                        const struct words *entries, const struct words *ignored,
                        struct words *options);
/* Adds the option that sends a file with the jobs, where files are sent. */
void append_for_file(const struct ads *plain, const struct words *env, const char *path,
                     struct words *options);

#endif
