#include "run/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "common/memory.h"
#include "common/shellcode.h"
#include "common/template.h"
#include "launchers/launchers.h"
#include "plan/edit.h"
#include "request/envfile.h"
#include "run/variables.h"

/* In bytes of the rules' texts. Past the first, the plan would hardly fit. */
enum {
    MOST_SIZE = 90 << 10,
    ROOM_FOR_VALUES = 16 << 10,
    ROOM_FOR_NAMES = 48 << 10,
    ROOM_FOR_GLOBS = 1 << 10, /* each is tried on every variable */
};

static int by_name(const void *left, const void *right)
{
    const struct directive *first = *(struct directive *const *)left,
                           *second = *(struct directive *const *)right;
    int order = strncmp(first->text, second->text, entry_name(first->text).size + 1);
    return order ? order : (first > second) - (first < second);
}

static bool changes(char kind, const char *text, struct span name)
{
    return kind_is_rule(kind) && kind != ITEM_KEEP && kind != ITEM_ALL &&
           glob_match(entry_name(text), name);
}

/* An earlier rule would act on a value in the environment, where the file is to overrule it. */
static bool can_be_kept(const struct request *request, struct filled filled)
{
    struct span name = entry_name(filled.text);
    for (size_t i = 0; i < request->count; i++)
        if (changes(request->directives[i].kind, request->directives[i].text, name))
            return false;
    if (request->outer)
        FOR_EACH_RULE(it, request->outer)
            if (changes(it->kind, it->text, name))
                return false;
    return !request->selector && !span_is(name, PRELOAD_VARIABLE) &&
           strlen(filled.text) <= MAX_STRING_SIZE;
}

/* One glob stands for the names that share their first bytes, unless it would keep another too. */
static struct words globs_for(const struct words *entries, int prefix_size)
{
    struct words globs = {0};
    const char *last = "";
    bool is_safe = false;
    for (char *const *it = words_vector(entries); *it; it++) {
        const char *name = name_of_entry(*it), *glob = format("%.*s*", prefix_size, name);
        bool is_new = !text_equal(glob, last);
        for (char **other = environ; is_new && (is_safe = !*other, *other); other++)
            if (glob_match(span_of(glob), entry_name(*other)))
                break;
        bool takes_glob =
            is_safe && strlen(name) > (size_t)prefix_size && !name_is_local(entry_name(*it));
        if (!takes_glob || is_new)
            words_add(&globs, takes_glob ? glob : name);
        last = takes_glob ? glob : "";
    }
    return globs;
}

static size_t size_of(struct words rules)
{
    return strlen(words_join(&rules, "  "));
}

/* entries are sorted by name. */
static void keep_all(struct request *request, const struct words *entries, struct origin origin)
{
    struct words globs = globs_for(entries, MAX_STRING_SIZE);
    size_t room = size_of(globs) > ROOM_FOR_NAMES ? ROOM_FOR_GLOBS : ROOM_FOR_NAMES;
    for (int size = 32; size && size_of(globs) > room; size -= 1 + size / 8) {
        struct words fewer = globs_for(entries, size);
        globs = size_of(fewer) < size_of(globs) ? fewer : globs;
    }
    for (size_t i = 0; i < globs.count; i++)
        request_add(request,
                    (struct directive){ITEM_KEEP, RULE_SECRET, globs.at[i], .origin = origin});
    struct words env = words_from(words_vector(entries)), before = words_from(environ);
    for (size_t i = 0; i < before.count; i++)
        if (!env_get(entries, name_of_entry(before.at[i])))
            words_add(&env, before.at[i]);
    environ = (char **)words_vector(&env);
}

/* Takes those that are overruled or kept out of settings. */
static void make_room(struct request *request, struct directive settings[], size_t count)
{
    struct directive **sorted = allocate(count * sizeof(struct directive *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &settings[i];
    qsort(sorted, count, sizeof(struct directive *), by_name);
    struct words entries = {0};
    size_t room = ROOM_FOR_VALUES;
    for (size_t i = 0; i < count; i++) {
        struct directive *it = sorted[i];
        struct span name = entry_name(it->text);
        check_variable_name(&(struct directive){.text = copy_span(name), .origin = it->origin});
        struct filled filled = check_template(
            request, &(struct directive){.flags = RULE_SECRET, .origin = it->origin}, it->text);
        bool is_overruled = i + 1 < count && entry_has_name(sorted[i + 1]->text, name),
             is_small = strlen(it->text) <= room / 16;
        if (!is_overruled &&
            (filled.has_placeholders || is_small || !can_be_kept(request, filled))) {
            room -= is_small ? strlen(it->text) : 0;
            continue;
        }
        WORDS_ADD(&entries, is_overruled ? NULL : filled.text);
        it->text = NULL;
    }
    keep_all(request, &entries, settings->origin);
}

/* Each is an ITEM_SET whose text is a template. */
static void add_settings(struct request *request, struct directive settings[], size_t count)
{
    size_t size = request->size;
    for (size_t i = 0; i < count; i++)
        size += strlen(settings[i].text) + 3;
    if (count && size > MOST_SIZE)
        make_room(request, settings, count);
    for (size_t i = 0; i < count; i++)
        if (settings[i].text)
            add_assignment(request, settings[i]);
}

static bool describes_its_origin(struct span name)
{
    for (const struct launcher *it = launchers; it->kind; it++)
        if ((it->job_id && span_is(name, it->job_id)) ||
            (it->host_list && glob_match(span_of(it->host_list), name)))
            return true;
    return name_is_local(name) || (!is_identifier(name) && !function_of(name));
}

static void sift_dump(struct env_file *reading, const char *file)
{
    struct words skipped = {0};
    size_t count = 0;
    for (size_t i = 0; i < reading->count; i++) {
        struct directive setting = reading->settings[i];
        struct span name = entry_name(setting.text);
        if (span_is(name, PRELOAD_VARIABLE))
            setting.text = preload_without_library(shared_arena(), setting.text);
        if (!setting.text || name_is_reserved(name))
            continue;
        setting.text = template_of_text(setting.text);
        if (describes_its_origin(name))
            words_add(&skipped, copy_span(name));
        else
            reading->settings[count++] = setting;
    }
    reading->count = count;
    words_sort(&skipped);
    if (skipped.count)
        remark("%s holds a whole environment, so these names of a host or a launch are skipped: %s",
               file, words_join(&skipped, " "));
}

void add_env_text(struct request *request, const struct text_file *file)
{
    struct env_file reading = env_file_read(file);
    if (reading.is_dump)
        sift_dump(&reading, file->name);
    add_settings(request, reading.settings, reading.count);
}

void add_env_file(struct request *request, struct directive given)
{
    struct text_file file = any_file_read(&given.origin, given.text);
    add_env_text(request, &file);
}
