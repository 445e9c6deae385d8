#include "run/questions.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "run/variables.h"

void note_trace(struct request *request, struct directive given)
{
    struct stat status;
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    if (!stat(path_from(&given.origin, given.text), &status) && !S_ISDIR(status.st_mode))
        fail("%s: %s: %s", given.origin.where, given.text, strerror(ENOTDIR));
    request->trace_folder = path_from(&given.origin, given.text);
}

void note_observe(struct request *request, struct directive given)
{
    (void)given;
    request->observes = true;
}

void note_why(struct request *request, struct directive given)
{
    check_name_or_glob(&given);
    words_add(&request->why, given.text);
}

void note_diff(struct request *request, struct directive given)
{
    (void)given;
    request->diffs = true;
}

void note_check(struct request *request, struct directive given)
{
    (void)given;
    request->checks = true;
}
