/* Reads the ranks that are running on this host, for envprop-trace --job and --on. */
#ifndef ENVPROP_SURVEY_H
#define ENVPROP_SURVEY_H

/* Prints records of the caller's own ranks. key is for the hashes; job is Slurm's id, or NULL. */
void survey_print(const char *key, const char *job);

#endif
