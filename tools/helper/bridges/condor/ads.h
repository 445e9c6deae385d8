/* The jobs that a condor_submit call would queue, as its -dry-run tells. */
#ifndef ENVPROP_ADS_H
#define ENVPROP_ADS_H

#include "common/words.h"

struct ads {
    size_t job_count;
    struct words *environments; /* those that differ; NAME=VALUE */
    size_t environment_count;
    struct words lines; /* all other attributes, as NAME=VALUE */
};

struct ads ads_parse(const char *output);
/* The first job's, without its quotes; empty if it has none. */
const char *ads_attribute(const struct ads *ads, const char *name);

#endif
