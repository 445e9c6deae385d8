/* Charliecloud's ch-run. The helper goes before the command, and reads the payload from memory. */
#include <string.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "helper/bridges/bridges.h"
#include "helper/bridges/charliecloud_mounts.h"
#include "helper/bridges/container.h"
#include "helper/bridges/passing.h"
#include "helper/bridges/scanner.h"

enum {
    STATUS_OF_CH_RUN = 1
};

static struct question question;
static struct options options;
static struct words own_words, operands; /* the image, and the command */

/* It takes options anywhere before "--". */
static void split_call(const struct words *argv)
{
    WORDS_ADD(&question.argv, argv->at[0], "--help");
    struct syntax syntax = syntax_from_help(answer_to(&question));
    syntax.abbreviates = true;
    size_t next = 0;
    words_add(&own_words, argv->at[next++]);
    while (next < argv->count && !text_equal(argv->at[next], "--")) {
        size_t end = scan_options(&syntax, argv, next, &options);
        if (end == next)
            words_add(&operands, argv->at[next++]);
        while (next < end)
            words_add(&own_words, argv->at[next++]);
    }
    words_add_all(&operands, words_vector(argv) + next + (next < argv->count));
}

static bool read_call(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    if (crossing->is_idle)
        return run_as_typed(crossing, NULL);
    question = (struct question){hop->path, .env = env_without_chain(&hop->env)};
    split_call(&hop->argv);
    if (operands.count < 2)
        return run_as_typed(crossing, NULL);
    if (options.unknown)
        return run_as_typed(crossing, "an option is unknown or lacks its value");
    for (char *const *it = words_vector(&options.found); *it; it++) {
        const char *given = text_after(*it, "set-env=");
        if (given && text_has(given, '='))
            words_add(&crossing->assigned, given);
        else if (given && *given)
            note_assigned_file(crossing, given);
    }
    crossing->own_names = container_names;
    words_add(&crossing->extra, container_entry(STATUS_OF_CH_RUN));
    return true;
}

static struct words users_destinations(void)
{
    struct words taken = {0};
    for (char *const *it = words_vector(&options.found); *it; it++) {
        struct words parts = words_split(entry_value(*it), ":");
        if (IS_ANY(entry_name(*it), "b", "bind") && parts.count)
            words_add(&taken, parts.at[parts.count - 1]);
    }
    return taken;
}

static bool helper_runs_with(const struct words *added, const char *helper)
{
    question.argv.count = 1;
    for (char *const *it = words_vector(&options.found); *it; it++)
        if (IS_ANY(entry_name(*it), "s", "storage", "m", "mount"))
            WORDS_ADD(&question.argv, **it == 's' ? "-s" : "-m", entry_value(*it));
    words_add_all(&question.argv, words_vector(added));
    WORDS_ADD(&question.argv, "--private-tmp", "--set-env=" PAYLOAD_VARIABLE "=", operands.at[0],
              "--", helper, HELPER_PING);
    answer_to(&question);
    return !question.status;
}

/* In a file for --set-env, these would be expanded or end the value. */
static bool fits_env_file(const char *entry)
{
    return !strpbrk(entry, "\n$'");
}

/* Without the helper, only a later option undoes an --unset-env. */
static void outlast_unset_env(struct crossing *crossing)
{
    struct words lines = {0};
    for (char *const *it = words_vector(&crossing->plain); *it; it++)
        words_add(fits_env_file(*it) ? &lines : &crossing->packed, *it);
    words_add(&lines, "");
    WORDS_ADD(&own_words,
              format("--set-env=/proc/self/fd/%d", memory_file(span_of(words_join(&lines, "\n")))),
              operands.at[0], "--");
    words_add_all(&own_words, words_vector(&operands) + 1);
    crossing->hop->argv = own_words;
}

static void rewrite(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    struct words taken = users_destinations(), added = {0};
    if (!option_value(&options, "join-pid"))
        added = mounts_choose(crossing, operands.at[0], &taken);
    const char *helper = mounts_path(hop->view.plan.helper);
    hop->env = env_without_chain(&hop->env);
    if (!added.count || !helper_runs_with(&added, helper)) {
        if (option_value(&options, "unset-env") && crossing->plain.count)
            outlast_unset_env(crossing);
        tell_of_no_mounts(crossing, "envprop cannot be mounted into this image, as on /mnt/9");
        return;
    }
    /* Here these have other paths, under which the plan brings them back. */
    env_set(&hop->env, PRELOAD_VARIABLE, NULL);
    struct words payload = whole_payload(crossing);
    mounts_relocate(hop, &payload);
    words_add(&added, format("--set-env=" PAYLOAD_VARIABLE "=/proc/self/fd/%d",
                             memory_file(span_of(spell_entries(&payload)))));
    WORDS_ADD(&added, operands.at[0], "--", helper, HELPER_SEARCH);
    hop->argv = own_words;
    words_add_all(&hop->argv, words_vector(&added));
    words_add_all(&hop->argv, words_vector(&operands) + 1);
}

const struct bridge charliecloud_bridge = {read_call, .rewrite = rewrite, .stays_on_host = true};
