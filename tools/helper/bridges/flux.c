/* Flux passes the environment on, but for the user's --env rules. envprop's follow those. */

#include "common/memory.h"
#include "common/unicode.h"
#include "helper/bridges/passing.h"
#include "helper/bridges/scanner.h"

static size_t place; /* for envprop's options; 0 for flux-exec, which has no such rules */

static bool may_have_rules(const struct words *argv)
{
    for (size_t i = place; i < argv->count; i++)
        if (text_after(argv->at[i], "--en"))
            return true;
    return false;
}

static bool find_place(const struct hop *hop)
{
    const struct words *argv = &hop->argv;
    for (place = 1; place < argv->count && argv->at[place++][0] == '-';)
        ;
    if (!may_have_rules(argv) && !static_program_in(hop, place))
        return true;
    struct syntax syntax =
        syntax_from_help(ask_anyhow(QUESTION(hop, argv->at[place - 1], "--help")));
    syntax.abbreviates = true;
    struct options options = {0};
    place = scan_options(&syntax, argv, place, &options);
    return !options.unknown;
}

/* A broker with such a value can start nothing. */
static void withhold_from_brokers(struct crossing *crossing)
{
    FOR_EACH_VARIABLE(it, &crossing->hop->view) {
        if (!it->remembered || !variable_is_kept(it, REACH_JOB) || is_utf8(it->remembered))
            continue;
        notice("%s is not passed on: a Flux instance takes only values in UTF-8",
               name_of_entry(it->name));
        env_put(&crossing->assigned, it->remembered);
        env_set(&crossing->hop->env, name_of_entry(it->name), NULL);
    }
}

static bool waits_for_job(const struct words *argv)
{
    return words_have(argv, "alloc") ? !words_have(argv, "--bg")
                                     : words_have(argv, "--wait") || words_have(argv, "--watch");
}

static bool read_call(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    if (crossing->is_idle)
        return false;
    crossing->waits = waits_for_job(&hop->argv);
    if (text_equal(hop->name, "flux-exec"))
        crossing->far_side = FAR_SCRIPT;
    else if (!find_place(hop))
        return run_as_typed(crossing, "an option is unknown or lacks its value");
    if (hop->decision.launcher->named_child == CHILD_IS_JOB)
        withhold_from_brokers(crossing);
    mark_as_sent(crossing, "*");
    return true;
}

/* A rule is a pattern, and a job is JSON. */
static enum fate fate(const char *entry)
{
    return is_identifier(entry_name(entry)) && is_utf8(entry) ? FATE_PLAIN : FATE_PACKED;
}

static void rewrite(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    for (size_t i = 0; i < crossing->packed.count; i++)
        if (!is_utf8(crossing->packed.at[i]))
            env_set(&hop->env, name_of_entry(crossing->packed.at[i]), NULL);
    tell_of_static_program(crossing, place ? place : 1);
    if (!place)
        return;
    /* Flux puts in what its rules so far have given, or else the caller's value. Braces would be
     * bulksubmit's own. */
    words_insert(
        &hop->argv, place,
        format("--env=" PRELOAD_VARIABLE "=$" PRELOAD_VARIABLE ":%s", hop->view.plan.library));
    struct words names = names_to_pass(crossing);
    for (size_t i = 0; i < names.count; i++)
        words_insert(&hop->argv, place, format("--env=%s", names.at[i]));
}

const struct bridge flux_bridge = {read_call, fate, rewrite, .needs_helper = true};
