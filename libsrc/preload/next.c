#include "preload/next.h"

#include <dlfcn.h>
#include <link.h>

#include "base/text.h"
#include "preload/symbols.h"

/* Weak and without a version, so that neither adds a needed library. musl has only the second. */
#pragma weak _r_debug
extern void *unversioned_dlsym(void *handle, const char *name) __attribute__((weak));
__asm__(".symver unversioned_dlsym, dlsym@");

static const char names[NEXT_COUNT][13] = {
    [NEXT_EXECVE] = "execve",
    [NEXT_EXECV] = "execv",
    [NEXT_EXECVP] = "execvp",
    [NEXT_EXECVPE] = "execvpe",
    [NEXT_FEXECVE] = "fexecve",
    [NEXT_EXECVEAT] = "execveat",
    [NEXT_POSIX_SPAWN] = "posix_spawn",
    [NEXT_POSIX_SPAWNP] = "posix_spawnp",
    [NEXT_FIRST_POSIX_SPAWN] = "posix_spawn",
    [NEXT_FIRST_POSIX_SPAWNP] = "posix_spawnp",
    [NEXT_PIDFD_SPAWN] = "pidfd_spawn",
    [NEXT_PIDFD_SPAWNP] = "pidfd_spawnp",
    [NEXT_SYSTEM] = "system",
    [NEXT_POPEN] = "popen",
    [NEXT_WORDEXP] = "wordexp",
    [NEXT_SYSCALL] = "syscall",
    [NEXT_FORK] = "fork",
};

/* Whoever fills these in writes the same value, so a race or a vfork child does no harm. */
static void *_Atomic found[NEXT_COUNT];

bool runs_on_glibc(void)
{
    return &_r_debug != NULL;
}

static bool is_libc(const struct link_map *object)
{
    const char *name = text_base_name(object->l_name);
    return text_after(name, "libc.so.") || text_after(name, "libc-2.");
}

/* The walks end at libc: objects up to there were loaded at the start and are never unloaded. */
static void *find_after_us(const char *name, bool first_version)
{
    bool after_us = false;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *address = after_us ? object_symbol(object, name, first_version) : NULL;
        if (address || is_libc(object))
            return address;
        after_us |= object->l_ld == _DYNAMIC;
    }
    return NULL;
}

static void *find_in_libc(const char *name)
{
    const struct link_map *object = _r_debug.r_map;
    while (object && !is_libc(object))
        object = object->l_next;
    return object ? object_symbol(object, name, false) : NULL;
}

any_function *next_function(enum next which)
{
    bool first_version = which == NEXT_FIRST_POSIX_SPAWN || which == NEXT_FIRST_POSIX_SPAWNP;
    if (!found[which])
        found[which] = runs_on_glibc() ? find_after_us(names[which], first_version)
                                       : unversioned_dlsym(RTLD_NEXT, names[which]);
    return __extension__(any_function *) found[which];
}

bool is_loaded(struct span base_name)
{
    const struct link_map *object = runs_on_glibc() ? _r_debug.r_map : NULL;
    while (object && !span_is(base_name, text_base_name(object->l_name)))
        object = object->l_next;
    return object || !runs_on_glibc();
}

bool is_single_threaded(void)
{
    if (!runs_on_glibc())
        return false;
    /* A program that uses the flag has the live copy. */
    const char *flag = object_symbol(_r_debug.r_map, "__libc_single_threaded", false);
    if (!flag)
        flag = find_in_libc("__libc_single_threaded");
    return flag && *flag;
}
