/* Slurm's --export lists, and the cargo as Slurm has to be given it. */
#ifndef ENVPROP_EXPORT_H
#define ENVPROP_EXPORT_H

#include "bridges/driver.h"

struct export_list {
    struct words items;    /* as typed, quotes included, less any LD_PRELOAD=... */
    struct words assigned; /* its NAME=VALUE items */
    const char *preload;
    bool has_all;
    bool names_preload;
};

/* value is NULL for the default. srun reads no further than NONE; sbatch takes it for a name. */
struct export_list export_parse(const char *value, bool stops_at_none);
/* Tells a trace of a setting that limits the export, such as source "#SBATCH --export". */
void export_note(const char *source, const char *value);
/* The option that passes entries too. Their names go first, so that the user's assignments win. */
const char *export_option(const struct export_list *list, const struct words *entries);

/*
 * Puts what has to cross into the launch's environment, and returns those entries. The carrier gets
 * carried, what Slurm would overwrite or misread, and the user's own LD_PRELOAD.
 */
struct words export_load(struct launch *launch, struct payload *payload,
                         const struct export_list *list, struct words *packed);

#endif
