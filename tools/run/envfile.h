/* --env-file: a dotenv file, a shell's exports, or a dump of a whole environment. */
#ifndef ENVPROP_ENVFILE_H
#define ENVPROP_ENVFILE_H

#include "run/textfile.h"

option_handler add_env_file;
void add_env_text(struct request *request, const struct text_file *file);

#endif
