/* Whether a text is plainly no credential, by its looks alone. secrets.h has the last word. */
#ifndef ENVPROP_HARMLESS_H
#define ENVPROP_HARMLESS_H

#include "base/text.h"

/* It has only numbers, short words, the names of hosts and devices, and the paths of files. A
 * command may have a shell's punctuation between them. */
bool looks_harmless(struct span text, bool is_command);

/* It has a word such as TOKEN or PW, and value is not plainly a count or a folder. */
bool name_tells_of_secret(struct span name, struct span value);
/* It is one word of capitals, small letters and digits. */
bool looks_like_password(struct span text);
bool value_tells_of_secret(const char *value);

#endif
