#ifndef ENVPROP_UNIQUE_H
#define ENVPROP_UNIQUE_H

/* 16 random hexadecimal digits. */
const char *unique_word(void);

#endif
