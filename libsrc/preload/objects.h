/* The program and the libraries that this process has loaded, for a trace. */
#ifndef ENVPROP_OBJECTS_H
#define ENVPROP_OBJECTS_H

#include "record/record.h"

/* Call at the start, while no other thread can load or unload one. */
void put_objects(struct record *record, bool with_libraries);

#endif
