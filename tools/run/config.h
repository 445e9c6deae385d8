/* Configuration files: libconfig's syntax, with the long options' names as keys. */
#ifndef ENVPROP_CONFIG_H
#define ENVPROP_CONFIG_H

#include "request/request.h"

#define RULES_KEY "rules"

/* A file, or a preset by its name. */
option_handler add_config;
/* The site's file, the user's, and those of $ENVPROP_CONFIG. */
void add_automatic_configs(struct request *request);

#endif
