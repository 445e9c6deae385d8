#include "run/preloads.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"

#define SEARCH_VARIABLE "LD_LIBRARY_PATH"

static void add_entry(struct request *request, struct directive directive, const char *path)
{
    if (strpbrk(path, ": \t\n"))
        fail("%s: '%s' has a blank or a colon, which " PRELOAD_VARIABLE " cannot hold",
             directive.origin.where, path);
    if (directive.kind != ITEM_PREPEND)
        directive.kind = library_goes_first(path) ? ITEM_PREPEND : ITEM_APPEND;
    directive.text = format(PRELOAD_VARIABLE "=%s", path);
    request_add(request, directive);
}

/* What the ranks will search: the folders that the rules so far name, then the present ones. */
static const char *search_entry(const struct request *request)
{
    struct words folders = words_split(getenv(SEARCH_VARIABLE), ":");
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *directive = &request->directives[i];
        const char *value = text_after(directive->text, SEARCH_VARIABLE "=");
        if (value)
            words_insert(&folders, directive->kind == ITEM_APPEND ? folders.count : 0, value);
    }
    return format(SEARCH_VARIABLE "=%s", words_join(&folders, ":"));
}

/* Only the loader knows its cache. Asked this way it lists libraries and runs none of their code.
 */
static const char *ask_loader(const struct request *request, const char *name)
{
    struct words argv = {0}, env = {0};
    words_add(&argv, "envprop-run");
    WORDS_ADD(&env, "LD_TRACE_LOADED_OBJECTS=1", DISABLE_VARIABLE "=1", search_entry(request),
              format(PRELOAD_VARIABLE "=%s", name));
    struct words listed = words_split(output_of("/proc/self/exe", &argv, &env), "\t\n");
    for (size_t i = 0; i < listed.count; i++) {
        const char *path = text_after(listed.at[i], format("%s => ", name));
        const char *address = path ? strrchr(path, '(') : NULL;
        if (address && address > path)
            return copy_span((struct span){path, (size_t)(address - 1 - path)});
    }
    return NULL;
}

static void check_library(const struct directive *given, const char *path)
{
    Elf64_Ehdr header = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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

static const char *made_absolute(const struct origin *origin, const char *path)
{
    return text_has(path, '/') && path[0] != '$' ? path_from(origin, path) : path;
}

void add_preload(struct request *request, struct directive given)
{
    const char *path = made_absolute(&given.origin, given.text);
    if (!*path)
        fail("%s: the value is empty", given.origin.where);
    if (!is_for_loader_to_expand(path) && !strpbrk(path, ": \t\n")) {
        const char *found = text_has(path, '/') ? NULL : ask_loader(request, path);
        path = found ? path_from(&(struct origin){given.origin.where, NULL}, found)
                     : path_from(&given.origin, path);
        check_library(&given, path);
    }
    given.flags |= RULE_PRELOAD;
    add_entry(request, given, path);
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
        add_entry(request, given, made_absolute(&given.origin, path));
    }
}

static bool outer_plan_has(const struct plan *outer, const char *entry)
{
    for (uint32_t i = 0; outer && i < outer->count; i++)
        if (outer->rules[i].applied && text_equal(outer->rules[i].applied, entry))
            return true;
    return false;
}

void add_inherited_preloads(struct request *request)
{
    struct directive given = {.origin.where = INHERITED};
    struct words entries = words_split(getenv(PRELOAD_VARIABLE), ": ");
    for (size_t i = 0; i < entries.count; i++) {
        entries.at[i] = made_absolute(&given.origin, entries.at[i]);
        if (!text_equal(text_base_name(entries.at[i]), LIBRARY_FILE) &&
            !outer_plan_has(request->outer, format(PRELOAD_VARIABLE "=%s", entries.at[i])))
            add_entry(request, given, entries.at[i]);
    }
    if (entries.count)
        setenv(PRELOAD_VARIABLE, words_join(&entries, ":"), 1);
}

void add_own_library(struct request *request, const char *library)
{
    request->selector = NULL;
    add_entry(request, (struct directive){.is_hidden = true, .origin.where = "the installation"},
              library);
}
