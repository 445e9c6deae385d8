/* Whole files, and running other programs. */
#ifndef ENVPROP_IO_H
#define ENVPROP_IO_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/words.h"

/* Both end the bytes with a NUL. On failure `at` is NULL and errno tells why; EFBIG past limit. */
struct span read_all(int fd, size_t limit);
struct span read_file(const char *path, size_t limit);
/* Reads a file that another program will read next. If it is an inherited pipe or terminal, that
 * descriptor then holds a copy. */
struct span peek_file(const char *path, size_t limit);
/* Its "cmdline" or "environ"; empty if that cannot be read. */
struct words vector_of_process(int32_t pid, const char *file);

/* -1 unless path names one of this process's descriptors. */
int descriptor_named(const char *path);
bool write_all(int fd, struct span bytes);
_Noreturn void print_and_exit(const char *text);

/* With those above it. On failure errno tells why. */
bool make_folders(const char *path, mode_t mode);

void move_descriptor(int from, int to);
/* Opens /dev/null, or fails with a message. */
int open_null(int flags);

/* A file without a name that holds bytes, ready to be read, and that survives exec. */
int memory_file(struct span bytes);

/* The same for a short text, as the end of a pipe, which is not subject to ulimit -f. */
int pipe_with(const char *text);

/* Like execvp, it gives a file without "#!" to the shell. */
_Noreturn void execute(const char *path, const struct words *argv, const struct words *env);
struct question {
    const char *program;
    struct words argv, env;
    int input;         /* a descriptor, or 0 for none */
    bool with_errors;  /* standard error is part of the answer */
    bool shows_errors; /* it goes where this program's does */
    size_t most;       /* of its output; 0 for the usual limit */
    int status;        /* afterwards; -1 if it cannot be run */
    size_t size;       /* afterwards, of its output; SIZE_MAX if that is too much */
};

/* What a program writes to standard output; empty if it cannot be run. */
const char *answer_to(struct question *question);
const char *output_of(const char *program, const struct words *argv, const struct words *env);

/* 16 random hexadecimal digits. */
const char *unique_word(void);

/* Those from first on, but one. With only_inherited, those that this program has opened stay. */
void close_descriptors(int first, int kept, bool only_inherited);

/* Both descriptors close on exec. On failure errno tells why. */
bool open_pseudo_terminal(int *master, int *slave);

#endif
