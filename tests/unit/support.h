/* What the unit tests share. */
#ifndef ENVPROP_TEST_SUPPORT_H
#define ENVPROP_TEST_SUPPORT_H

#include <criterion/criterion.h>

#include "common/memory.h"
#include "common/words.h"
#include "plan/edit.h"

/* The same numbers in every run. */
unsigned random_below(unsigned limit);
char *random_text(const char *alphabet, unsigned longest);

struct words split(const char *text);
/* ENVPROP_PLAN=... for items such as "k@FOO =@A=1", each a kind and a text. */
const char *plan_entry(const char *items);
struct view view_of(const char *items, const char *entries);

#endif
