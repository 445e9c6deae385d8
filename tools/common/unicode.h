/* UTF-8, and JSON's strings. */
#ifndef ENVPROP_UNICODE_H
#define ENVPROP_UNICODE_H

#include <stdbool.h>
#include <stdio.h>

bool is_utf8(const char *text);
/* With its quotes. A byte that is not UTF-8 becomes the character with its number. */
void put_json_string(FILE *out, const char *text);
const char *json_string(const char *text);

#endif
