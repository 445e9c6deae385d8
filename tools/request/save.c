#include "request/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/items.h"
#include "base/search.h"
#include "common/describe.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "common/replan.h"
#include "plan/secrets.h"
#include "plan/view.h"
#include "request/begin.h"

/* A saved launch: a script that hands itself to the helper. docs/formats.rst describes it. */

#define MAX_SAVED_SIZE ((size_t)64 << 20)
#define HEAD "#!/bin/sh\n# A launch saved by envprop-run."
#define PAYLOAD "\n#envprop "
#define CHANGES_PREFIX "ENVPROP_SHELL_"

/* Stored: add, never reassign. */
enum {
    SAVED_PLAN = 'p',
    SAVED_TRACE_FOLDER = 'T',
    SAVED_VALUE = 'e',
    SAVED_WORD = 'a',
};

/* The shell ends only by exec. So the trap speaks for a file that is cut short, too. */
static const char *script_for(const char *helper)
{
    return format(
        HEAD "\ntrap 'printf \"envprop: %%s: %%s\\n\" \"$0\" \"${envprop_fault:-it is damaged}\" "
             ">&2; exit 125' 0\n"
             "# The values stand in its last line, secrets too. Keep it private.\n"
             "{ set +x; } 2>/dev/null; envprop_helper=%s\n"
             "test -x \"$envprop_helper\" || "
             "{ envprop_fault=\"$envprop_helper is missing on this host\"; exit; }\n"
             "{ " CHANGES_PREFIX "0=$(\"$envprop_helper\" " HELPER_SHELL_CHANGES
             " $$); export " CHANGES_PREFIX "0\n"
             "exec \"$envprop_helper\" " HELPER_SAVED " \"$0\" \"$@\"; }",
        shell_quoted(helper));
}

static const char *saved_text(const struct saved *saved, const char *helper)
{
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    items_put(arena, SAVED_PLAN, saved->plan);
    if (saved->trace_folder)
        items_put(arena, SAVED_TRACE_FOLDER, saved->trace_folder);
    for (size_t i = 0; i < saved->values.count; i++)
        items_put(arena, SAVED_VALUE, saved->values.at[i]);
    for (size_t i = 0; i < saved->command.count; i++)
        items_put(arena, SAVED_WORD, saved->command.at[i]);
    const char *spelled = items_spell(arena, start, ITEMS_VERSION);
    check_arena();
    return format("%s" PAYLOAD "%s\n", script_for(helper), spelled);
}

static bool is_saved_launch(const char *text)
{
    return text_after(text, HEAD);
}

static enum decoded decode(const char *text, struct saved *saved)
{
    const char *line = strstr(text, PAYLOAD);
    struct items items;
    enum decoded decoded =
        line ? items_decode(shared_arena(), first_line(line + strlen(PAYLOAD)), &items)
             : DECODED_DAMAGED;
    check_arena();
    char kind;
    while (decoded == DECODED_WHOLE && items_next(&items.bytes, &kind, &text)) {
        if (kind == SAVED_PLAN)
            saved->plan = text;
        else if (kind == SAVED_TRACE_FOLDER)
            saved->trace_folder = text;
        else if (kind == SAVED_VALUE || kind == SAVED_WORD)
            words_add(kind == SAVED_VALUE ? &saved->values : &saved->command, text);
        else
            decoded = DECODED_NEWER;
    }
    return decoded == DECODED_WHOLE && !saved->plan ? DECODED_DAMAGED : decoded;
}

struct saved saved_read(const char *path)
{
    const char *text = read_file(path, MAX_SAVED_SIZE).at;
    if (!text)
        fail("%s: %s", path, strerror(errno));
    struct saved saved = {0};
    enum decoded decoded = decode(text, &saved);
    if (decoded != DECODED_WHOLE)
        fail("%s: %s", path,
             decoded == DECODED_NEWER ? "it was saved by a newer envprop than the one on this host"
                                      : "it is damaged");
    return saved;
}

const char *shell_changes(const char *shell_pid)
{
    struct span bytes = read_file(format("/proc/%s/environ", shell_pid), SIZE_MAX);
    struct words before = {0}, now = words_from(environ), changes = {0};
    for (size_t done = 0; done < bytes.size; done += strlen(bytes.at + done) + 1)
        words_add(&before, bytes.at + done);
    for (size_t i = 0; i < before.count; i++)
        if (text_has(before.at[i], '=') && !words_have(&now, before.at[i]))
            words_add(&changes, before.at[i]);
    for (size_t i = 0; bytes.at && i < now.count; i++)
        if (!env_get(&before, name_of_entry(now.at[i])))
            words_add(&changes, name_of_entry(now.at[i]));
    const char *spelled = spell_entries(&changes);
    if (strlen(CHANGES_PREFIX "0=") + strlen(spelled) <= MAX_STRING_SIZE)
        return spelled;
    notice("the variables whose names /bin/sh does not take are lost: they are too large");
    return spell_entries(&(struct words){0});
}

/* The chain that it was saved in may be the one that it runs in, and only rules with words add up.
 */
static bool is_there_already(const struct request *request, const struct plan *plan,
                             const struct rule *rule)
{
    if (text_equal(rule->text, ALWAYS_KEPT) || text_equal(entry_value(rule->text), plan->library))
        return true;
    if (kind_has_words(rule->kind) && request->outer)
        FOR_EACH_RULE(it, request->outer)
            if (it->kind == rule->kind && text_equal(it->text, rule->text))
                return true;
    return false;
}

static const struct directive *selectors_of(const struct plan *plan, const struct rule *rule)
{
    struct directive *first = NULL, *last = NULL;
    FOR_EACH_SELECTOR(it, plan, rule) {
        struct directive *next = allocate(sizeof *next);
        *next = (struct directive){it->kind, .text = it->text, .origin.where = BUILT_IN};
        if (last)
            last->selector = next;
        first = first ? first : next;
        last = next;
    }
    return first;
}

static void add_rules(struct request *request, const struct plan *plan, const char *path)
{
    uint32_t group = UINT32_MAX;
    FOR_EACH_RULE(rule, plan) {
        if (kind_is_selector(rule->kind) || is_there_already(request, plan, rule))
            continue;
        if (rule->group != group)
            request->selector = selectors_of(plan, rule);
        group = rule->group;
        uint8_t flags = rule->flags & (uint8_t) ~(plan->observes ? RULE_OBSERVED : 0);
        request_add(request, (struct directive){rule->kind, flags, rule->text,
                                                .origin = {path, rule->is_from_file ? "/" : NULL}});
    }
}

static void add_setting(struct request *request, char kind, const char *text)
{
    if (text)
        request_add_own(request, kind, text);
}

void run_saved_launch(const char *path, char *const arguments[])
{
    struct words env = words_from(environ);
    put_entries(&env, take_packed(&env, CHANGES_PREFIX)); /* undoes the shell's changes */
    struct saved saved = saved_read(path);
    struct plan plan;
    if (plan_decode(shared_arena(), saved.plan, &plan) != DECODED_WHOLE)
        fail("%s: its rules come from a newer envprop than the one on this host", path);
    words_add_all(&saved.command, arguments);
    if (!saved.command.count)
        fail("%s was saved without a COMMAND; give one as its arguments", path);
    put_entries(&env, saved.values);
    environ = (char **)words_vector(&env);

    struct request request = request_begin();
    add_rules(&request, &plan, path);
    add_setting(&request, ITEM_RANK_ENV, plan.rank_env);
    add_setting(&request, ITEM_SIZE_ENV, plan.size_env);
    add_setting(&request, ITEM_LOCAL_RANK_ENV, plan.local_rank_env);
    add_setting(&request, ITEM_VERBOSE, plan.verbose ? "" : NULL);
    request.observes = plan.observes;
    request.names_launches = plan.launch_folder;
    request.trace_folder = saved.trace_folder;
    const char *compiled = request_complete(&request);
    request_check_start(&request, words_vector(&saved.command));
    request_start(&request, compiled, words_vector(&saved.command));
}

/* Saving one. */

#define MAX_REPLACED_SIZE ((size_t)64 << 20)

static struct view view;
static const struct origin origin = {"--save", NULL};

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
            !rule_is_futile(plan, rule))
            words_add_new(&names, rule_label(rule));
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
