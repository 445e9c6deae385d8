/* An apptainer or singularity command line, as far as the bridge needs it. */
#ifndef ENVPROP_APPTAINER_CALL_H
#define ENVPROP_APPTAINER_CALL_H

#include "helper/step/hop.h"

struct container_call {
    size_t action;         /* the place in argv of exec, run, shell or test; 0 for any other call */
    size_t image;          /* 0 if an unknown option hides it */
    struct words assigned; /* NAME=VALUE of --env and --env-file */
    bool is_oci;           /* it runs no environment scripts of the image */
    bool cleans;
    bool can_bind;
};

struct container_call container_call_read(const struct hop *hop);

#endif
