/* The launchers and transports that envprop knows by name. */
#ifndef ENVPROP_LAUNCHERS_H
#define ENVPROP_LAUNCHERS_H

#include "plan/ranks.h"

/* Both are stored in traces: append, never renumber. */
enum program_kind {
    PROGRAM_OTHER,
    PROGRAM_LAUNCHER,
    PROGRAM_TRANSPORT,
    PROGRAM_SSH_FAN_OUT, /* a transport whose every ssh is followed */
    PROGRAM_RUNNER,      /* envprop-run, which hands its place on to its COMMAND */
    PROGRAM_HELPER,
};

enum bridge {
    BRIDGE_NONE,
    BRIDGE_SSH,
    BRIDGE_SRUN,
    BRIDGE_SBATCH,
    BRIDGE_CONDOR,
    BRIDGE_APPTAINER,
    BRIDGE_QRSH,
    BRIDGE_OTHER_BATCH,
    BRIDGE_NONE_POSSIBLE,
};

struct program {
    uint8_t kind;
    uint8_t bridge;
    uint16_t families; /* those a launcher may use */
};

struct program program_named(const struct plan *plan, const char *name);
bool program_is_transport(struct program program);

#endif
