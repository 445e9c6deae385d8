/* The libraries in this process. The loader's own list is not safe to read while threads run. */
#ifndef ENVPROP_LIBRARIES_H
#define ENVPROP_LIBRARIES_H

#include "record/record.h"

/* Goes on with a field: the name of the library whose code that is, nothing for the program, or
 * "?". */
void put_library_at(struct record *record, const void *address);

/* At the end: those that dlopen has loaded. */
void record_later_libraries(void);

#endif
