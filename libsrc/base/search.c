#include "base/search.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/syscall.h"

static bool examine(const char *path, struct stat *status)
{
    return SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, (long)path, (long)status) == 0;
}

bool file_exists(const char *path)
{
    return examine(path, &(struct stat){0});
}

bool file_has_content(const char *path)
{
    struct stat status = {0};
    return examine(path, &status) && status.st_size;
}

int64_t regular_file_size(const char *path)
{
    struct stat status = {0};
    return examine(path, &status) && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool is_runnable(const char *path)
{
    return regular_file_size(path) >= 0 &&
           SYSTEM_CALL(SYS_faccessat, AT_FDCWD, (long)path, X_OK) == 0;
}

bool is_same_file(const char *left, const char *right)
{
    struct stat first = {0}, second = {0};
    return examine(left, &first) && examine(right, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *search_program(struct arena *arena, const char *file, const char *search_path)
{
    if (text_has(file, '/'))
        return is_runnable(file) ? file : NULL;

    for (const char *at = search_path ? search_path : "/bin:/usr/bin"; !arena->full; at++) {
        size_t start = arena->used;
        for (; *at && *at != ':'; at++)
            arena_put_byte(arena, *at);
        arena_put_text(arena, arena->used == start ? "./" : "/");
        arena_put_text(arena, file);
        const char *candidate = arena_end_text(arena, start);
        if (is_runnable(candidate))
            return candidate;
        arena->used = start;
        if (!*at)
            break;
    }
    return NULL;
}

const char *first_named_program(struct arena *arena, char *const argv[], const char *search_path)
{
    const char *path = NULL;
    for (size_t i = 1; !path && argv && argv[i - 1] && argv[i]; i++)
        path = *argv[i] == '-' ? NULL : search_program(arena, argv[i], search_path);
    return path;
}

uint64_t file_size_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, (long)&limit);
    return limit.rlim_cur;
}
