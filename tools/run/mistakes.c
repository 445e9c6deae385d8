#include "run/mistakes.h"

#include <stdlib.h>

#include "base/search.h"
#include "common/memory.h"
#include "launchers/launchers.h"

#define LAUNCHER_FIRST "a launcher's options follow its name, as in envprop-run mpirun -n 2 ./app"

void refuse_swallowed_launcher(char *const argv[], int end)
{
    for (int i = 2; i < end && argv[i]; i++)
        if (*argv[i - 1] == '-' && launcher_named(text_base_name(argv[i]))->kind &&
            !IS_ANY(span_of(argv[i - 1]), "--launcher", "--program", "--wrap", "*=*"))
            fail("%s has taken '%s' for its value; did you mean %s %s %s ...?", argv[i - 1],
                 argv[i], argv[i - 1],
                 IS_ANY(span_of(argv[i - 1]), "--why", "-x", "-u") ? "NAME" : "VALUE", argv[i]);
}

void refuse_launchers_option(const char *option)
{
    if (IS_ANY(span_of(option), "-np", "-np[0-9]*", "-n[0-9]*", "-[HNw]*", "-ppn", "--np",
               "--ntasks*", "--nodes*", "--hostfile*"))
        fail("%s is not an option of envprop-run; " LAUNCHER_FIRST, name_of_entry(option));
}

void refuse_mistaken_command(const struct request *request, char *const argv[], int command)
{
    const char *word = argv[command];
    for (size_t i = 0; i < request->why.count; i++)
        if (!getenv(request->why.at[i]) && launcher_named(request->why.at[i])->kind)
            refuse_swallowed_launcher(argv, command);
    if (!word || search_program(shared_arena(), word, getenv("PATH")))
        return;
    if (request->dry_run && text_to_index(word) >= 0) {
        refuse_swallowed_launcher(argv, command);
        fail("-n is --dry-run here; " LAUNCHER_FIRST);
    }
    if (text_has(word, '=') && is_identifier(entry_name(word))) {
        notice("%s=... is no program; did you mean -x %s=...?", name_of_entry(word),
               name_of_entry(word));
        exit(STATUS_NOT_FOUND);
    }
}

static bool sets_for_whole_job(const struct directive *it)
{
    return it->kind == ITEM_SET && !it->selector;
}

/* It shows where the rules after two --hosts give one name two values. */
void warn_of_hosts_as_selector(const struct request *request)
{
    const struct directive *end = request->directives + request->count;
    for (const struct directive *hosts = request->directives; hosts < end; hosts++) {
        for (const struct directive *it = hosts + 1;
             hosts->kind == ITEM_HOSTS && it < end && kind_is_rule(it->kind); it++) {
            for (const struct directive *old = request->directives; old < hosts; old++) {
                if (!sets_for_whole_job(it) || !sets_for_whole_job(old) || it->origin.folder ||
                    old->origin.folder || !span_equal(entry_name(old->text), entry_name(it->text)))
                    continue;
                notice("warning: --hosts selects nothing, so %s has its last value on every host; "
                       "did you mean --on %s?",
                       name_of_entry(it->text), shell_quoted(hosts->text));
                return;
            }
        }
    }
}
