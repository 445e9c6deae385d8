/* Podman takes values by name. The helper is mounted, and goes before the container's entry point.
 */

#include "common/memory.h"
#include "common/unicode.h"
#include "helper/bridges/bridges.h"
#include "helper/bridges/container.h"
#include "helper/bridges/others.h"
#include "helper/bridges/passing.h"
#include "helper/bridges/podman_call.h"
#include "helper/step/recording.h"

static struct podman_call call;
static const char *obstacle, *entrypoint;

static void note_assigned(struct crossing *crossing)
{
    for (char *const *it = words_vector(&call.options.found); *it; it++) {
        if (IS_ANY(entry_name(*it), "e", "env") && text_has(entry_value(*it), '='))
            words_add(&crossing->assigned, entry_value(*it));
        else if (span_is(entry_name(*it), "env-file"))
            note_assigned_file(crossing, entry_value(*it));
    }
}

static bool read_call(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    size_t verb = starting_verb(hop);
    if (!verb)
        trace_as_plain_program();
    else if (!IS_ANY(span_of(hop->argv.at[verb]), "run", "create", "exec") ||
             IS_ANY(span_of(hop->argv.at[verb - 1]), "compose", "kube"))
        tell_of_handover(crossing), verb = 0;
    if (!verb || crossing->is_idle)
        return run_as_typed(crossing, NULL);

    call = podman_call_read(hop, verb);
    if (call.options.unknown)
        return run_as_typed(crossing, "an option is unknown or lacks its value");
    if (call.image >= hop->argv.count || option_value(&call.options, "help"))
        return run_as_typed(crossing, NULL);
    obstacle = podman_obstacle(&call);
    struct words first = {0};
    WORDS_ADD(&first, hop->view.plan.helper, HELPER_SEARCH);
    if (!obstacle && !(entrypoint = podman_entrypoint(&call, &first)))
        return run_as_typed(crossing, "it finds no such image, or no command in it");
    note_assigned(crossing);
    crossing->own_names = container_names;
    words_add(&crossing->extra, container_entry(0));
    return true;
}

static enum fate fate(const char *entry)
{
    return !glob_is_pattern(entry_name(entry)) && is_utf8(entry) ? FATE_PLAIN : FATE_PACKED;
}

/* A second mount at one place is an error. */
static bool is_mounted_by_user(const char *path)
{
    for (char *const *it = words_vector(&call.options.found); *it; it++) {
        struct words parts = words_split(entry_value(*it), ":,=");
        if (IS_ANY(entry_name(*it), "v", "volume", "mount") && parts.count > 1 &&
            words_have(&(struct words){parts.at + 1, parts.count - 1}, path))
            return true;
    }
    return false;
}

static void rewrite(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    struct words added = {0}, mounts = {0};
    if (obstacle) {
        tell_of_no_mounts(crossing, obstacle);
        crossing->own.count = 0;
    } else {
        mounts = container_mounts(crossing, ":");
        words_add(&added, format("--entrypoint=%s", entrypoint));
    }
    for (char *const *it = words_vector(&mounts); *it; it++)
        if (!is_mounted_by_user(*it))
            words_add(&added, format("--volume=%s:%s%s", *it, *it,
                                     *it == hop->view.plan.trace_folder ? "" : ":ro"));
    struct words names = names_to_pass(crossing);
    for (size_t i = 0; i < names.count; i++)
        words_add(&added, format("--env=%s", names.at[i]));
    words_insert_all(&hop->argv, call.end_of_options, &added);
    leave_chain_but_for_payload(crossing);
}

const struct bridge podman_bridge = {read_call, fate, rewrite, .stays_on_host = true};
