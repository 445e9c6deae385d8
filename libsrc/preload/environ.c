#include "preload/environ.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/syscall.h"
#include "preload/journal.h"
#include "preload/next.h"
#include "preload/own_ranks.h"
#include "preload/process.h"

/* The other side may be this very thread before a signal, or be gone. So no wait is for ever. */
enum {
    PAUSE_NS = 50000,
    MOST_PAUSES = 10000,
};

static atomic_int readers, writers;
static int *_Atomic forker; /* the thread's errno */

static bool await_none(const atomic_int *count)
{
    for (int i = 0; i < MOST_PAUSES; i++) {
        if (!*count)
            return true;
        SYSTEM_CALL(SYS_nanosleep, (long)&(struct timespec){0, PAUSE_NS});
    }
    return false;
}

static bool begin_reading(void)
{
    readers++;
    return await_none(&writers);
}

static void end_reading(void)
{
    for (int seen = readers; seen && !atomic_compare_exchange_weak(&readers, &seen, seen - 1);)
        continue;
}

/* A reader goes first, since a thread may set variables without a pause. */
static void begin_writing(void)
{
    if (readers && forker == &errno) /* a handler of pthread_atfork */
    {
        writers++;
        return;
    }
    for (writers++; readers; writers++) {
        writers--;
        if (!await_none(&readers))
            readers = 0;
    }
}

static int end_writing(int result)
{
    writers--;
    return result;
}

HOOK int setenv(const char *name, const char *value, int replace)
{
    note_setting(name, value);
    begin_writing();
    int result = NEXT(NEXT_SETENV, setenv)(name, value, replace);
    if (result == 0 && (replace || !journal_has_value(name)))
        journal_add(name, value);
    return end_writing(result);
}

HOOK int putenv(char *string)
{
    note_setting(string, entry_value(string));
    journal_add(string, text_has(string, '=') ? entry_value(string) : NULL);
    begin_writing();
    return end_writing(NEXT(NEXT_PUTENV, putenv)(string));
}

HOOK int unsetenv(const char *name)
{
    begin_writing();
    int result = NEXT(NEXT_UNSETENV, unsetenv)(name);
    if (result == 0)
        journal_add(name, NULL);
    return end_writing(result);
}

HOOK int clearenv(void)
{
    begin_writing();
    return end_writing(NEXT(NEXT_CLEARENV, clearenv)());
}

struct environment environ_read(struct arena *arena)
{
    static char *const none[] = {NULL};
    if (is_single_threaded())
        return (struct environment){environ, environ ? environ : none};
    bool is_safe = begin_reading();
    char *const *address = environ;
    size_t count = is_safe ? vector_count(address) : 0;
    char **copy = is_safe ? arena_take(arena, (count + 1) * sizeof *copy) : NULL;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = address[i];
    end_reading();
    return (struct environment){address, copy};
}

pid_t fork_with_whole_environ(void)
{
    if (!process.in_chain || is_single_threaded())
        return NEXT(NEXT_FORK, fork)();
    bool is_whole = begin_reading();
    forker = &errno;
    pid_t child = NEXT(NEXT_FORK, fork)();
    forker = NULL;
    if (child) {
        end_reading();
    } else {
        readers = 0;
        writers = !is_whole;
    }
    return child;
}
