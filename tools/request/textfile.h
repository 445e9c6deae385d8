/* Reads a text file as people save it: with any line ends, a byte order mark, no final newline. */
#ifndef ENVPROP_TEXTFILE_H
#define ENVPROP_TEXTFILE_H

#include "request/request.h"

#define MAX_TEXT_FILE_SIZE ((size_t)1 << 20)

struct text_file {
    const char *name; /* as the user wrote it */
    const char *folder;
    const char *text;  /* each line ends in "\n" */
    struct span bytes; /* in its place, where the file has a NUL */
};

/* Fails with a message that begins with origin. */
struct text_file text_file_read(const struct origin *origin, const char *name);
/* The same, but it need not be text. */
struct text_file any_file_read(const struct origin *origin, const char *name);
struct origin text_file_origin(const struct text_file *file, unsigned line);

/* Counts lines while a reader goes forward through a file. */
struct lines {
    const struct text_file *file;
    const char *at;
    unsigned passed;
};
struct origin lines_origin(struct lines *lines, const char *at);

#endif
