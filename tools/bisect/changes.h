/* What a trial may change about each suspect. envprop-run(1) states the guarantees that this keeps.
 */
#ifndef ENVPROP_CHANGES_H
#define ENVPROP_CHANGES_H

#include "trace/report.h"

/* The first two only bring the job nearer to the user's shell. The others may take what it needs.
 */
enum family_of_change {
    GIVES_BACK,
    DROPS_INHERITED,
    UNDOES_A_HOP,
    DROPS_ENTRY,
    DROPS_MINE,
    CHANGE_FAMILY_COUNT,
};

struct trial_change {
    enum family_of_change family;
    int weight;
    const char *name, *cause; /* for people */
    const char *program;      /* that it is limited to, or NULL */
    bool spares_shells;       /* that this program starts */
    bool is_for_ranks;        /* a program of that name outside the ranks must not have it */
    const char *option, *value;
    struct words shields;        /* SCRIPT OPTION VALUE for each script that would inherit it */
    struct trial_change **parts; /* for a search path: the same for each entry */
    size_t part_count;
};

struct trial_changes {
    struct trial_change **at;
    size_t count;
};

/* Adds the new ones that a failed run suggests, the likeliest first, and to spared the names of
 * the suspects that must not be touched. */
void changes_add(struct trial_changes *changes, struct trace *trace, struct words *spared);

/* Options and their values in turn: those for the whole job, or those after selectors. */
struct words changes_options(struct trial_changes changes, bool are_selected);

#endif
