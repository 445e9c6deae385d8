/* Asks a loader which libraries a program gets. */
#ifndef ENVPROP_LOADER_H
#define ENVPROP_LOADER_H

#include "common/words.h"

struct listing {
    struct words lines; /* with its complaints */
    bool has_failed;
};

/* The loader is that of the program owner. The last two may be NULL. */
struct listing loader_list(const char *owner, const char *program, const char *search_path,
                           const char *preload);
/* Listing runs no code of the program or its libraries, except an auditing library that the program
 * names. This is true for such a program, and for a file that cannot be read. */
bool loader_would_run_code(const char *program);

#endif
