/* --mca-file: an Open MPI parameter file, read as Open MPI reads it. */
#ifndef ENVPROP_MCAFILE_H
#define ENVPROP_MCAFILE_H

#include "request/textfile.h"

option_handler add_mca_file;
void add_mca_text(struct request *request, const struct text_file *file);

#endif
