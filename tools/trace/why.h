/* --why NAME: which ranks have a variable, and where the others lost it. */
#ifndef ENVPROP_WHY_H
#define ENVPROP_WHY_H

#include <stdio.h>

#include "trace/compare.h"
#include "trace/inquiry.h"
#include "trace/missing.h"

struct answer {
    const char *name;
    bool is_misspelt; /* a hint tells so */
    struct inquiry inquiry;
    /* For a variable that the launcher did not have. Where the ranks differ, this is the answer. */
    struct comparison comparison;
};

/* The variables that a name, a function's name or a glob stands for. 0 is a name that the trace
 * lacks. */
struct numbers why_variables(const struct trace *trace, const char *asked);
struct answer why_answer(struct trace *trace, const char *asked, uint32_t variable,
                         bool is_misspelt, struct advice *advice);
void print_answer(FILE *out, struct trace *trace, struct answer *answer,
                  const struct missing *missing);
bool finding_applies(const struct finding *finding);
const char *finding_cause(const struct finding *finding);

#endif
