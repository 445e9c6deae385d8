/* SipHash-1-3. Without the key, its result tells nothing of the text, however guessable that is. */
#ifndef ENVPROP_SIPHASH_H
#define ENVPROP_SIPHASH_H

#include "base/text.h"

enum {
    SIPHASH_KEY_SIZE = 16
};

uint64_t siphash(const char key[SIPHASH_KEY_SIZE], struct span text);

#endif
