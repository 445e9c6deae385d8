#include "run/envfile.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/shellcode.h"
#include "common/template.h"
#include "plan/edit.h"
#include "plan/ranks.h"
#include "run/dotenv.h"
#include "run/exports.h"
#include "run/variables.h"

struct reading {
    struct directive *settings;
    size_t count;
    struct origin origin;
    bool has_exports;
    bool is_dump; /* of a whole environment, whose values are all plain text */
    size_t size;
};

enum {
    MAX_EXPANDED_SIZE = 4 << 20
};

static void *assigned; /* NAME=VALUE, by the env files so far */

static int compare_names(const void *left, const void *right)
{
    struct span first = entry_name(left), second = entry_name(right);
    return first.size == second.size ? memcmp(first.at, second.at, first.size)
                                     : (first.size > second.size) - (first.size < second.size);
}

static const char *look_up(const char *name, void *context)
{
    (void)context;
    const char *const *entry = tfind(name, &assigned, compare_names);
    return entry ? entry_value(*entry) : getenv(name) ? template_of_text(getenv(name)) : NULL;
}

static void remember(const char *entry)
{
    const char **place = tsearch(entry, &assigned, compare_names);
    if (!place)
        fail("out of memory");
    *place = entry;
}

static void note_entry(struct reading *reading, const char *entry)
{
    struct directive setting = {ITEM_SET, RULE_SECRET, entry, .origin = reading->origin};
    if ((reading->size += strlen(entry)) > MAX_EXPANDED_SIZE)
        fail("%s: the values grow past %d MiB", reading->origin.where, MAX_EXPANDED_SIZE >> 20);
    remember(entry);
    APPEND(reading->settings, reading->count, setting);
}

static void assign(const char *name, const char *value, void *context)
{
    note_entry(context, format("%s=%s", name, value));
}

static bool has_line(const char *text, const char *start)
{
    return text_after(text, start) || strstr(text, format("\n%s", start));
}

static bool was_printed_by_env(const char *text)
{
    return (has_line(text, "PWD=/") && (has_line(text, "SHLVL=") || has_line(text, "_=/"))) &&
           !has_line(text, "export ");
}

static void read_lines(struct reading *reading, const struct text_file *file)
{
    reading->is_dump = was_printed_by_env(file->text);
    struct lines lines = {.file = file, .at = file->text};
    for (const char *at = file->text; *at; at += strcspn(at, "\n"), at += *at != '\0') {
        at += strspn(at, " \t");
        if (*at == '\n' || *at == '#')
            continue;
        reading->origin = lines_origin(&lines, at);
        reading->has_exports |= is_export_line(at);
        if (reading->is_dump)
            note_entry(reading, read_printed_line(&at, &reading->origin));
        else if (is_export_line(at))
            read_export_line(&at, &reading->origin, (struct variables){look_up, assign, reading});
        else
            note_entry(reading, read_dotenv_line(&at, &reading->origin));
    }
}

/* What env -0 prints. */
static void read_entries(struct reading *reading, const struct text_file *file, struct span bytes)
{
    unsigned number = 1;
    for (const char *at = bytes.at; at < bytes.at + bytes.size; at += strlen(at) + 1, number++) {
        reading->origin = text_file_origin(file, number);
        if (text_has(at, '='))
            note_entry(reading, at);
        else if (!text_equal(at, "\n"))
            fail("%s: expected NAME=VALUE, as env -0 prints it, or a text file in UTF-8",
                 reading->origin.where);
    }
    reading->is_dump = true;
}

static bool holds_whole_environment(const struct reading *reading)
{
    struct words env = {0};
    for (size_t i = 0; i < reading->count; i++)
        words_add(&env, reading->settings[i].text);
    if (env_get(&env, "PWD") && reading->has_exports)
        return true;
    for (const struct launcher *it = launchers; it->kind; it++)
        if ((!it->ranks.needs_launcher && env_get(&env, first_marker(it->ranks))) ||
            (env_get(&env, it->job_id) && (!it->job_sign || env_get(&env, it->job_sign))))
            return true;
    return false;
}

static bool describes_its_origin(struct span name)
{
    for (const struct launcher *it = launchers; it->kind; it++)
        if ((it->job_id && span_is(name, it->job_id)) ||
            (it->host_list && glob_match(span_of(it->host_list), name)))
            return true;
    return name_is_local(name) || (!is_identifier(name) && !function_of(name));
}

static void add_dump(struct request *request, const struct reading *reading, const char *file)
{
    struct words skipped = {0};
    for (size_t i = 0; i < reading->count; i++) {
        struct directive setting = reading->settings[i];
        struct span name = entry_name(setting.text);
        if (span_is(name, PRELOAD_VARIABLE))
            setting.text = preload_without_library(shared_arena(), setting.text);
        if (!setting.text || name_is_reserved(name))
            continue;
        setting.text = template_of_text(setting.text);
        remember(setting.text);
        if (describes_its_origin(name))
            words_add(&skipped, copy_span(name));
        else
            add_assignment(request, setting);
    }
    words_sort(&skipped);
    if (skipped.count)
        notice("%s holds a whole environment, so these names of a host or a launch are skipped: %s",
               file, words_join(&skipped, " "));
}

static void add_reading(struct request *request, const struct reading *reading, const char *file)
{
    if (reading->is_dump || holds_whole_environment(reading))
        add_dump(request, reading, file);
    else
        for (size_t i = 0; i < reading->count; i++)
            add_assignment(request, reading->settings[i]);
}

void add_env_text(struct request *request, const struct text_file *file)
{
    struct reading reading = {0};
    if (file->bytes.at)
        read_entries(&reading, file, file->bytes);
    else
        read_lines(&reading, file);
    add_reading(request, &reading, file->name);
}

void add_env_file(struct request *request, struct directive given)
{
    struct text_file file = any_file_read(&given.origin, given.text);
    add_env_text(request, &file);
}
