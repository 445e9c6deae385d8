#include "request/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/search.h"
#include "common/describe.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/replan.h"
#include "plan/secrets.h"
#include "plan/view.h"
#include "request/saved.h"

#define MAX_REPLACED_SIZE ((size_t)64 << 20)

static struct view view;
static const struct origin origin = {"--save", NULL};

void note_save(struct request *request, struct directive given)
{
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    request->save_file = given.text;
}

/* A value that only some processes are to keep is set aside for them. */
static struct words kept_values(const struct plan *plan)
{
    struct words values = {0};
    for (char **entry = environ; *entry; entry++) {
        struct span name = entry_name(*entry);
        if (span_is(name, PRELOAD_VARIABLE) || !name.at[name.size])
            continue;
        bool is_for_all = false, is_for_some = false;
        FOR_EACH_RULE(rule, plan) {
            if (!rule_keeps(rule, name) || value_is_futile(plan, rule, name))
                continue;
            is_for_all |= rule->scope == SCOPE_JOB;
            is_for_some |= rule->kind == ITEM_KEEP;
        }
        if (is_for_all || is_for_some)
            words_add(&values, is_for_all ? *entry : format(ASIDE_PREFIX "%s", *entry));
    }
    return values;
}

static void tell_of_secrets(const struct plan *plan, const struct words *values, const char *path)
{
    struct words names = {0};
    for (size_t i = 0; i < values->count; i++) {
        const char *aside = text_after(values->at[i], ASIDE_PREFIX);
        if (is_secret(plan, aside ? aside : values->at[i]))
            words_add(&names, name_of_entry(aside ? aside : values->at[i]));
    }
    FOR_EACH_RULE(rule, plan)
        if (kind_is_rule(rule->kind) && rule_holds_secret(plan, rule) &&
            !rule_is_futile(plan, rule) && !words_have(&names, rule_label(rule)))
            words_add(&names, rule_label(rule));
    if (names.count)
        remark("%s holds secrets, so keep it private: %s", path, words_join(&names, ", "));
}

/* One at an absolute path may exist only on the other hosts. */
static const char *absolute_program(const struct request *request, const char *typed)
{
    const char *found =
        *typed == '/' ? typed
                      : search_program(shared_arena(), typed, request_search_path(request, "PATH"));
    if (!found)
        fail("--save: %s: no such program", typed);
    return path_from(&origin, found);
}

static void refuse_other_file(const char *path, const struct words *command)
{
    struct stat status;
    if (stat(path, &status))
        return;
    const char *text = S_ISREG(status.st_mode) ? read_file(path, MAX_REPLACED_SIZE).at : NULL;
    if (!text || (status.st_size && !is_saved_launch(text)))
        fail("--save: %s exists and is no saved launch; FILE comes before COMMAND", path);
    if (command->count && is_same_file(path, command->at[0]))
        fail("--save: %s would start itself", path);
}

/* Ranks may be reading the old file. */
static void replace_file(const char *typed, const char *text)
{
    const char *linked = realpath(typed, NULL), *path = linked ? linked : typed;
    char *temporary = format("%s.XXXXXX", path);
    int fd = mkstemp(temporary);
    if (fd >= 0 && !fchmod(fd, S_IRWXU) && write_all(fd, span_of(text)) && !close(fd) &&
        !rename(temporary, path))
        return;
    int error = errno;
    if (fd >= 0)
        unlink(temporary);
    fail("--save: %s: %s", typed, strerror(error));
}

static const char *without_futile(const struct rule *rule, char *kind, const char *text)
{
    (void)kind;
    return rule && rule_loses_its_value(&view, rule) ? NULL : text;
}

void save_launch(const struct request *request, const char *plan, char *const command[])
{
    if (request_reports(request))
        fail("--save starts nothing, so there is nothing to report on");

    plan_decode(shared_arena(), plan, &view.plan);
    view_index(&view, shared_arena(), environ);
    check_arena();
    struct saved saved = {.trace_folder = request->trace_folder,
                          .values = kept_values(&view.plan),
                          .command = words_from(command)};
    tell_of_secrets(&view.plan, &saved.values, request->save_file);
    saved.plan = replan(&view.plan, plan, without_futile);
    if (*command)
        saved.command.at[0] = absolute_program(request, *command);
    refuse_other_file(request->save_file, &saved.command);
    replace_file(request->save_file, saved_text(&saved, view.plan.helper));
}
