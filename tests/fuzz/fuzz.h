/* The fuzz targets: one for each parser. ./run says how to start them. */
#ifndef ENVPROP_FUZZ_H
#define ENVPROP_FUZZ_H

#include "common/words.h"

/* text is the input up to its first NUL, in a block of its exact size. A target may exit. */
typedef void fuzz_target(const char *text);

fuzz_target fuzz_spelling, fuzz_chain;
fuzz_target fuzz_placeholders, fuzz_rank_set, fuzz_env_file, fuzz_mca_file, fuzz_text_file,
    fuzz_config;
fuzz_target fuzz_ssh, fuzz_slurm, fuzz_condor, fuzz_hosts;
fuzz_target fuzz_help, fuzz_pbs, fuzz_packed, fuzz_launchers, fuzz_secrets;
fuzz_target fuzz_trace;

/* The path of a file with these bytes, until the next call. */
const char *file_with(struct span bytes);
/* Each line is a kind and a text. They get their checksum, which a fuzzer would never find. */
const char *spell_lines(const char *before, const char *lines);

#endif
