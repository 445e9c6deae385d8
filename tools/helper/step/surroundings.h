/* What a chain can learn from the variables of a scheduler or launcher that it is started in. */
#ifndef ENVPROP_SURROUNDINGS_H
#define ENVPROP_SURROUNDINGS_H

#include "helper/step/hop.h"

/*
 * For envprop-run started as a rank. Nothing has seen the variables appear, so their order is not
 * known; this marks those of outer launchers as seen, or stops if it cannot tell.
 */
void surroundings_find_innermost(struct hop *hop);
/* Notes the job's id and hosts in the next state. */
void surroundings_note_job(struct hop *hop);

#endif
