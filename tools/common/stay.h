/* For the few cases where a tool has work left when its command ends. */
#ifndef ENVPROP_STAY_H
#define ENVPROP_STAY_H

#include <stdbool.h>

/* Returns false in a child, which is to become the command. In this process it passes signals on,
 * and returns true with the child's wait status. */
bool stay_as_parent(int *status);

#endif
