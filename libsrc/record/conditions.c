#include "record/conditions.h"

#include <linux/limits.h>

#include "base/syscall.h"

void record_put_limits(struct record *record, char tag)
{
    record_put(record, tag, span_of(""));
    for (long resource = 0; resource < RECORDED_LIMITS; resource++) {
        uint64_t both[2] = {0, 0};
        SYSTEM_CALL(SYS_prlimit64, 0, resource, 0, (long)both);
        for (size_t i = 0; i < 2; i++) {
            if (both[i] != UINT64_MAX)
                arena_put_number(record->arena, both[i]);
            arena_put_byte(record->arena, ',');
        }
    }
    long mask = SYSTEM_CALL(SYS_umask, 0);
    SYSTEM_CALL(SYS_umask, mask);
    arena_put_number(record->arena, (uint64_t)mask);
}

void record_put_folder(struct record *record, char tag)
{
    char path[PATH_MAX] = "";
    if (SYSTEM_CALL(SYS_getcwd, (long)path, sizeof path) > 0)
        record_put(record, tag, span_of(path));
}
