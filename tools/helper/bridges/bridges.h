/* The bridge of each row in the launcher table that names one. */
#ifndef ENVPROP_BRIDGES_H
#define ENVPROP_BRIDGES_H

#include "helper/bridges/driver.h"

#define DECLARE_BRIDGE(id, name, nature) extern const struct bridge name##_bridge;
#define LIST_BRIDGE(id, name, nature) [id] = &name##_bridge,

FOR_EACH_BRIDGE(DECLARE_BRIDGE)
static const struct bridge *const bridges[] = {FOR_EACH_BRIDGE(LIST_BRIDGE)};

#endif
