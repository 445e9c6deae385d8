#include "run/preloads.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "request/request.h"
#include "run/spelling.h"

#define SEARCH_VARIABLE "LD_LIBRARY_PATH"

/* Only the loader knows its cache. Asked this way it lists libraries and runs none of their code.
 */
static const char *ask_loader(const struct request *request, const char *name)
{
    struct words argv = {0}, env = {0};
    WORDS_ADD(&argv, "sh", "-c", ""); /* any dynamic program; this one may be static */
    WORDS_ADD(&env, "LD_TRACE_LOADED_OBJECTS=1", DISABLE_VARIABLE "=1",
              format(SEARCH_VARIABLE "=%s", request_search_path(request, SEARCH_VARIABLE)),
              format(PRELOAD_VARIABLE "=%s", name));
    struct words listed = words_split(output_of("/bin/sh", &argv, &env), "\t\n");
    for (size_t i = 0; i < listed.count; i++) {
        const char *path = text_after(listed.at[i], format("%s => ", name));
        const char *address = path ? strrchr(path, '(') : NULL;
        if (address && address > path)
            return copy_span((struct span){path, (size_t)(address - 1 - path)});
    }
    return NULL;
}

static void add_libraries_in(struct words *paths, const char *folder)
{
    glob_t found;
    if (!glob(format("%s/*.so*", folder), 0, NULL, &found))
        words_add_all(paths, found.gl_pathv);
}

/* "jemalloc" for libjemalloc.so.2. */
static const char *stem_of(const char *path)
{
    const char *name = text_base_name(path), *rest = text_after(name, "lib");
    name = rest ? rest : name;
    return copy_span((struct span){name, strcspn(name, ".")});
}

static const char *likely_library(const struct request *request, const struct directive *given)
{
    struct words paths = {0}, stems = {0}, argv = {0};
    struct words folders = words_split(request_search_path(request, SEARCH_VARIABLE), ":");
    bool is_bare = !text_has(given->text, '/');
    add_libraries_in(&paths, dirname(format("%s", path_from(&given->origin, given->text))));
    size_t nearby_count = paths.count;
    for (size_t i = 0; is_bare && i < folders.count; i++)
        add_libraries_in(&paths, folders.at[i]);
    WORDS_ADD(&argv, "ldconfig", "-p");
    struct words cache = words_split(
        is_bare ? output_of("/sbin/ldconfig", &argv, &(struct words){0}) : NULL, "\t\n");
    for (char *const *it = words_vector(&cache); *it; it++)
        words_add(&paths, copy_span((struct span){*it, strcspn(*it, " ")}));
    for (size_t i = 0; i < paths.count; i++)
        words_add(&stems, stem_of(paths.at[i]));
    const char *stem = likely_word(stem_of(given->text), &stems);
    for (size_t i = 0; stem && i < paths.count; i++)
        if (stems.at[i] == stem)
            return i < nearby_count ? paths.at[i] : text_base_name(paths.at[i]);
    return NULL;
}

static void check_library(const struct request *request, const struct directive *given,
                          const char *path)
{
    Elf64_Ehdr header = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        fail("%s: %s: %s%s", given->origin.where, given->text, strerror(ENOENT),
             suggestion(likely_library(request, given)));
    if (fd < 0 || read(fd, &header, sizeof header) < 0)
        fail("%s: %s: %s", given->origin.where, given->text, strerror(errno));
    close(fd);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        fail("%s: %s is not a shared library", given->origin.where, given->text);
}

static bool is_for_loader_to_expand(const char *path)
{
    return strstr(path, "$LIB") || strstr(path, "$PLATFORM") || strstr(path, "$ORIGIN") ||
           strstr(path, "${");
}

void add_preload(struct request *request, struct directive given)
{
    const char *path = preload_made_absolute(&given.origin, given.text);
    if (!*path)
        fail("%s: the value is empty", given.origin.where);
    if (!is_for_loader_to_expand(path) && !strpbrk(path, ": \t\n")) {
        const char *found = text_has(path, '/') ? NULL : ask_loader(request, path);
        path = found ? path_from(&(struct origin){given.origin.where, NULL}, found)
                     : path_from(&given.origin, path);
        check_library(request, &given, path);
    }
    given.flags |= RULE_PRELOAD;
    add_preload_entry(request, given, path);
}

void add_preload_assignment(struct request *request, struct directive given)
{
    if (given.kind == ITEM_DEFAULT && getenv(PRELOAD_VARIABLE))
        return;
    if (given.kind == ITEM_SET) {
        request_add(request, (struct directive){.kind = ITEM_UNSET,
                                                .flags = given.flags & RULE_IN_RANK,
                                                .text = PRELOAD_VARIABLE,
                                                .origin = given.origin});
    }
    bool prepends = given.kind == ITEM_PREPEND;
    if (given.flags & RULE_TEMPLATE) {
        given.kind = prepends ? ITEM_PREPEND : ITEM_APPEND;
        request_add(request, given);
        return;
    }
    struct words entries = words_split(entry_value(given.text), ": ");
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = entries.at[prepends ? entries.count - 1 - i : i];
        add_preload_entry(request, given, preload_made_absolute(&given.origin, path));
    }
}
