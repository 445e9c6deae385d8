/* A call of podman run, create or exec. */
#ifndef ENVPROP_PODMAN_CALL_H
#define ENVPROP_PODMAN_CALL_H

#include "helper/bridges/scanner.h"
#include "helper/step/hop.h"

struct podman_call {
    const struct hop *hop;
    size_t verb, end_of_options, image; /* places in argv; the image's may be past the end */
    struct options options;
};

struct podman_call podman_call_read(const struct hop *hop, size_t verb);
/* Why no file of this host's can be used in its container, or NULL. */
const char *podman_obstacle(const struct podman_call *call);
/* A JSON list: first, and then what the container would start. NULL if there is no such image, or
 * nothing to start. */
const char *podman_entrypoint(const struct podman_call *call, const struct words *first);

#endif
