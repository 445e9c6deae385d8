/* PBS's qsub. Only its last -v counts, so envprop's repeats the one that it replaces. */

#include "common/memory.h"
#include "helper/bridges/passing.h"
#include "helper/bridges/pbs/qsub_call.h"
#include "helper/bridges/private.h"
#include "helper/bridges/scanner.h"

/* The node gives the job these, whatever its list has. */
static const char *const set_by_scheduler[] = {"PBS_*",           "NCPUS", "ENVIRONMENT", "HOME",
                                               "LOGNAME",         "USER",  "SHELL",       "TMPDIR",
                                               "OMP_NUM_THREADS", NULL};
static struct pbs_call call;

static const char *ask_queue(const struct hop *hop)
{
    const char *user = account_name(hop),
               *ids = user ? ASK_OTHER(hop, "qselect", "-u", user) : NULL;
    return ids && *ids ? ask_other(hop, words_split(format("qstat -f -w %s", ids), " \n").at) : ids;
}

/* Another server's queue is not asked, so the files of its jobs stay. */
static void choose_private_file(struct crossing *crossing)
{
    bool is_elsewhere = call.queue && text_has(call.queue, '@');
    const char *server = is_elsewhere ? NULL : ASK_OTHER(crossing->hop, "qstat", "-B", "-f");
    crossing->private_file =
        private_path(crossing->hop, format("pbs %s", first_line(server ? server : "")));
    if (crossing->private_file && server)
        private_clean_up(crossing->hop, crossing->private_file, ask_queue);
}

static bool is_own_to_qsub(struct span name)
{
    return set_has(set_by_scheduler, name) || name_is_local(name) ||
           IS_ANY(name, "LANG", "PATH", "MAIL", "TZ");
}

static enum fate fate(const char *entry)
{
    struct span name = entry_name(entry);
    bool is_plain = is_identifier(name) && !is_own_to_qsub(name);
    for (const char *at = entry; *at; at++)
        is_plain &= *at >= ' ' && *at <= '~' && !text_has("'\"\\,", *at);
    return is_plain ? FATE_PLAIN : FATE_PACKED;
}

/* A directive's value must not move to the command line. Returns what stands there for it. */
static const char *moved_item(struct crossing *crossing, const char *entry)
{
    struct words *env = &crossing->hop->env;
    const char *name = name_of_entry(entry);
    if (call.exports_all && env_get(env, name))
        return name; /* -V wins */
    env_put(&crossing->assigned, entry);
    if (fate(entry) == FATE_PACKED || text_after(name, "LD_")) {
        words_add(&crossing->extra, entry);
        return NULL;
    }
    env_put(env, entry);
    return name;
}

static const char *given_preload;

static void read_items(struct crossing *crossing)
{
    struct words items = {0};
    for (size_t i = 0; i < call.items.count; i++) {
        const char *item = trimmed(span_of(call.items.at[i])), *entry = pbs_unquoted(item);
        if (span_is(entry_name(entry), PRELOAD_VARIABLE)) {
            given_preload = entry_value(entry);
            continue;
        }
        if (set_has(set_by_scheduler, entry_name(entry)))
            item = call.is_typed ? item : NULL;
        else if (text_has(entry, '=') && call.is_typed)
            env_put(&crossing->assigned, entry);
        else if (text_has(entry, '='))
            item = moved_item(crossing, entry);
        if (item)
            words_add(&items, item);
    }
    call.items = items;
}

static bool read_call(struct crossing *crossing)
{

    call = pbs_call_read(crossing->hop);
    if (call.doubt || call.submits_nothing)
        return run_as_typed(crossing, call.submits_nothing ? NULL : call.doubt);
    crossing->far_side = FAR_SCRIPT;
    crossing->own_names = set_by_scheduler;
    crossing->waits = call.waits;
    read_items(crossing);
    choose_private_file(crossing);
    return true;
}

static void rewrite(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    withdraw_secrets(crossing);
    if (operand_at(&hop->argv, call.end_of_options) > call.end_of_options)
        tell_of_static_program(crossing, call.end_of_options);
    struct words list = names_to_pass(crossing);
    words_add(&list, take_preload(crossing, given_preload));
    for (size_t i = 0; i < call.items.count; i++) {
        const char *item = call.items.at[i];
        bool is_hidden = env_get(&crossing->hidden, item) && !env_get(&hop->env, item);
        if (!is_hidden)
            words_add_new(&list, item);
    }
    words_insert(&hop->argv, call.end_of_options, words_join(&list, ","));
    words_insert(&hop->argv, call.end_of_options, "-v");
}

const struct bridge pbs_bridge = {
    read_call, fate, rewrite, REMOVAL_BY_HELPER, .needs_helper = true, .is_public = true};
