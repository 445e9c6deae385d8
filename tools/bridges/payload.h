/* What a bridge has to get to the other side. */
#ifndef ENVPROP_PAYLOAD_H
#define ENVPROP_PAYLOAD_H

#include "launch/launch.h"

struct payload {
    struct words values;    /* the kept variables, as NAME=VALUE */
    struct words prepended; /* NAME=ENTRY, for lists that are not kept */
    struct words appended;
    const char *preload; /* LD_PRELOAD's value there */
    struct state state;
};

struct payload payload_gather(struct launch *launch);
/* The entries of envprop's own variables, with carried packed among them. */
struct words payload_own_entries(const struct launch *launch, struct payload *payload,
                                 const struct words *packed);
/* What a host without the library gets and does not get, for a message. */
const char *payload_without_library(const struct launch *launch, const struct words *packed);
/* For a transport that has been given its cargo and has no further use for the library. */
struct words env_without_chain(const struct words *env);

/* The other side is a batch script or an interactive shell, and so no rank. */
void launch_leave_for_job(struct launch *launch);
/* For a transport that takes the cargo from its own environment. */
void launch_take_payload(struct launch *launch, const struct payload *payload,
                         const struct words *own);

#endif
