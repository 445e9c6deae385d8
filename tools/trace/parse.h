/* Reads one record into a trace. */
#ifndef ENVPROP_PARSE_H
#define ENVPROP_PARSE_H

#include "trace/model.h"

/* line has no newline, ends in NUL and is overwritten. A record that is not whole adds nothing. */
enum decoded parse_record(struct trace *trace, uint32_t host, char *line, size_t size);

#endif
