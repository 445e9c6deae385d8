/* Hops that envprop cannot cross, or knows from their documents only. */
#include "helper/bridges/others.h"

#include <string.h>

#include "base/search.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/bridges.h"
#include "helper/step/recording.h"

static bool read_other_batch(struct crossing *crossing)
{
    crossing->far_side = FAR_SCRIPT;
    return !crossing->is_idle;
}

/* bsub passes everything unless -env is given, qsub nothing unless -V is. */
static void tell_of_other_batch(struct crossing *crossing)
{
    const struct hop *hop = crossing->hop;
    bool is_bsub = text_equal(hop->name, "bsub");
    if (is_bsub ? words_have(&hop->argv, "-env") : !words_have(&hop->argv, "-V"))
        notice("%s runs unchanged, and envprop's variables reach the job only %s; " SAVE_ADVICE,
               hop->name, is_bsub ? "if -env has 'all'" : "with -V");
}

/* Its only way in is the command line, where values must not go. */
static bool tell_of_no_way(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    if (!crossing->is_idle)
        notice("nothing was passed on by %s, which takes no environment; %s", hop->name,
               hop->decision.launcher->advice);
    hop->env = env_without_chain(&hop->env);
    return false;
}

size_t starting_verb(const struct hop *hop)
{
    const struct verbs *verbs = hop->decision.launcher->verbs;
    const struct words *argv = &hop->argv;
    size_t next = 1;
    for (; next < argv->count; next++) {
        struct span word = span_of(argv->at[next]);
        if (set_has(verbs->idle_options, word) || IS_ANY(word, "--help", "--version"))
            return 0;
        if (*word.at == '-')
            next += set_has(verbs->options_with_value, word);
        else if (!set_has(verbs->groups, word))
            break;
    }
    if (next + 1 < argv->count && text_equal(argv->at[next + 1], "--help"))
        return 0;
    return set_has(verbs->starting, span_of(next < argv->count ? argv->at[next] : "")) ? next : 0;
}

void tell_of_handover(const struct crossing *crossing)
{
    trace_end(END_HANDED_OVER);
    if (!crossing->is_idle)
        notice("%s hands its command to something that envprop cannot follow, so the values may "
               "not arrive; " SAVE_ADVICE,
               crossing->hop->name);
}

/* The chain stays in its environment, for it may start the command itself after all. */
static bool read_handover(struct crossing *crossing)
{
    if (starting_verb(crossing->hop))
        tell_of_handover(crossing);
    else
        trace_as_plain_program();
    return false;
}

const struct bridge other_batch_bridge = {read_other_batch, .rewrite = tell_of_other_batch},
                    impossible_bridge = {.read = tell_of_no_way},
                    handover_bridge = {.read = read_handover};

/* Several schedulers have a qsub. Those of Slurm and Torque keep the chain in their environment. */
static const struct bridge *choose(const struct crossing *crossing)
{
    const struct hop *hop = crossing->hop;
    if (crossing->is_idle)
        return &other_batch_bridge;
    /* Grid Engine's has no such option. Any with one dash could make PBS's submit a job. */
    const char *version = ask(QUESTION(hop, "--version"));
    if (version)
        return strstr(version, "pbs_version") ? &pbs_bridge : &other_batch_bridge;
    return is_runnable(beside_program(hop, "qconf")) ||
                   search_program(shared_arena(), "qconf", env_get(&hop->env, "PATH"))
               ? &gridengine_bridge
               : &other_batch_bridge;
}

const struct bridge qsub_bridge = {.choose = choose};
