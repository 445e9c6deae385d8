/* A job's environment is public in its ad, and so is a plan that travels in it. */
#ifndef ENVPROP_CONDOR_SECRETS_H
#define ENVPROP_CONDOR_SECRETS_H

#include "launch/launch.h"

/* Takes the variables whose names look secret out of the rules, the state and what they have set,
 * and says so. */
void secrets_withhold(struct launch *launch);
/* A wrapper cannot run without its words, so this fails if one of them assigns a secret. */
void secrets_refuse_in_wrappers(const struct plan *plan);

#endif
