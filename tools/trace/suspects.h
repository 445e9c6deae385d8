/* What may be why a program failed, the likeliest first. */
#ifndef ENVPROP_SUSPECTS_H
#define ENVPROP_SUSPECTS_H

#include "trace/compare.h"
#include "trace/failure.h"

struct suspect {
    struct difference difference;
    const struct node *program; /* that it has reached */
    int weight;
    uint32_t shell, hard_limit; /* the values there */
    bool is_by_rule;            /* the user's own rules have made it so */
    struct advice advice;
    const char *folder;              /* the program's working directory */
    const struct node *first_to_get; /* that value; may be NULL */
};

/* A lighter one is only counted. */
enum {
    WEIGHT_WORTH_A_ROW = 300
};

struct suspects {
    struct suspect *at;
    size_t count;
};

/* comparison is the ranks'. Without advice it is for trials: it looks at each host's ranks too, and
 * at all launches if none has failed, and has a variable once for each program. */
struct suspects suspects_find(struct trace *trace, const struct failure *failure,
                              const struct comparison *comparison, struct advice *advice);

#endif
