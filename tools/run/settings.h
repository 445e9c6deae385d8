/* A file may hold more than a plan can. Its largest values then go into the environment, and are
 * kept. */
#ifndef ENVPROP_SETTINGS_H
#define ENVPROP_SETTINGS_H

#include "request/request.h"

/* Each is an ITEM_SET whose text is a template. */
void add_settings(struct request *request, struct directive settings[], size_t count);

#endif
