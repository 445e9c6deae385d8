#include "record/ends.h"

#include "base/glob.h"
#include "base/inspect.h"
#include "base/names.h"
#include "base/search.h"

const char *end_text(enum chain_end end)
{
    static const char texts[END_OTHER + 1][72] = {
        "",
        "static",
        "setuid",
        "other word size",
        "disabled",
        "another user",
        "stopped",
        "left alone",
        "not one of the job's hosts",
        "handed over",
        "another root",
        "queued, or library missing",
        "no record: no program was started beyond it, or library missing",
        "no record: it never started, or library missing"};
    return *texts[end] ? texts[end] : NULL;
}

enum chain_end end_from_text(struct span text)
{
    enum chain_end end = END_STATIC;
    while (end < END_OTHER && !span_is(text, end_text(end)))
        end++;
    return end;
}

enum chain_end end_in_file(const char *path)
{
    enum binary binary = inspect_binary(path);
    return binary == BINARY_STATIC       ? END_STATIC
           : binary == BINARY_PRIVILEGED ? END_SETUID
           : binary == BINARY_FOREIGN    ? END_WORD_SIZE
                                         : END_NONE;
}

bool may_start_unseen(struct arena *arena, const char *path, char *const argv[], char *const envp[])
{
    enum binary binary = inspect_binary(path);
    return (binary == BINARY_STATIC || binary == BINARY_GO) &&
           first_named_program(arena, argv, envp_value(envp, "PATH"));
}

bool names_no_program(struct arena *arena, char *const argv[], char *const envp[])
{
    for (size_t i = 0; argv && argv[i]; i++)
        if (IS_ANY(span_of(argv[i]), "-*app", "-*configfile", "-*wd", "-*wdir", "-*path"))
            return false;
    return !first_named_program(arena, argv, envp_value(envp, "PATH"));
}

bool hands_preloads_on(struct arena *arena, const char *name, char *const argv[],
                       char *const envp[])
{
    for (size_t i = 1; argv && argv[0] && argv[i]; i++) {
        const char *path =
            *argv[i] == '-' ? NULL : search_program(arena, argv[i], envp_value(envp, "PATH"));
        if (path && (text_has(argv[i], '/') || !IS_ANY(span_of(path), "/usr/bin/*", "/bin/*")))
            return true;
    }
    return glob_match(span_of("*-*-linux"), span_of(name)); /* one of valgrind's tools */
}
