/* Finds the variables that a script's text uses. It knows no grammar, and so errs towards too many.
 */
#ifndef ENVPROP_SCRIPT_H
#define ENVPROP_SCRIPT_H

#include "base/text.h"

enum script_use {
    USE_EXPANDED, /* as in $NAME, ${NAME}, $(NAME), $ENV{NAME} and getenv("NAME") */
    USE_QUOTED,   /* any other word in quotes, or "$" inside a word; it may be no variable */
};

typedef void script_name_handler(struct span name, enum script_use use, void *context);

/* text may have several lines. In a shell's or make's text, "$" expands a variable. */
void script_find_names(const char *text, bool has_dollar_names, script_name_handler *handle,
                       void *context);

#endif
