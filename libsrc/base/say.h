/* Messages from inside a job, where many hosts share one standard error. */
#ifndef ENVPROP_SAY_H
#define ENVPROP_SAY_H

#include <stddef.h>

enum {
    HOST_NAME_SIZE = 65
};

void full_host_name(char name[HOST_NAME_SIZE]);
void short_host_name(char name[HOST_NAME_SIZE]);

/* Writes "envprop: HOST: PARTS...\n" in one piece. */
void say_parts(const char *const parts[]);
#define SAY(...) say_parts((const char *const[]){__VA_ARGS__, NULL})

#endif
