/*
 * The rules that an env file makes. It may hold more than a plan can. Its largest values then go
 * into the environment, and are kept.
 */
#ifndef ENVPROP_SETTINGS_H
#define ENVPROP_SETTINGS_H

#include "request/textfile.h"

option_handler add_env_file;
void add_env_text(struct request *request, const struct text_file *file);

#endif
