/*
 * Rank variables that a program of the job puts into its own environment, as MPI_Init does without
 * mpirun. Its children inherit them, and are no ranks for that.
 */
#ifndef ENVPROP_OWN_RANKS_H
#define ENVPROP_OWN_RANKS_H

#include "plan/state.h"

/* For setenv and putenv. Either may be NULL. */
void note_setting(const char *name, const char *value);

/* Notes their marks in state as seen, for a start with envp. Returns whether there were any. */
bool note_own_ranks(struct state *state, char *const envp[], bool makes_process);

#endif
