/* Texts with %{...} placeholders. One reader both checks them at the start and fills them in. */
#ifndef ENVPROP_TEMPLATE_H
#define ENVPROP_TEMPLATE_H

#include "common/words.h"

enum {
    MAX_PLACEHOLDER_DEPTH = 32,
    MAX_PADDING = 64,
};

/* The value of "rank" or "env.NAME"; NULL if it has none. */
typedef const char *placeholder_lookup(const char *name, void *context);

struct filled {
    const char *text;
    struct words names; /* of the values that it uses */
    bool has_placeholders;
    bool needs_rank;   /* it has a rank's placeholder with no TEXT for where that has no value */
    bool lacks_value;  /* that is the fault */
    const char *fault; /* NULL if all went well */
    const char *place; /* of the fault, in the template */
};

/* With no lookup it only checks, and text is right only if there are no placeholders. */
struct filled template_fill(const char *template, placeholder_lookup *lookup, void *context);
/* The template that gives exactly text. */
const char *template_of_text(const char *text);
/* The size of the placeholder or "%%{" that text begins with; else 0. */
size_t template_span(const char *text);
bool placeholder_is_about_rank(const char *name);
/* Two ranks of one launch on one host may get different texts from it. */
bool template_differs_by_rank(const char *template);

#endif
