/* Hops that envprop cannot cross, or knows from their documents only. */
#include "bridges/others.h"

#include "bridges/bridges.h"
#include "common/memory.h"
#include "launch/trace.h"

static bool read_other_batch(struct crossing *crossing)
{
    crossing->far_side = FAR_SCRIPT;
    return !crossing->is_idle;
}

/* bsub passes everything unless -env is given, qsub nothing unless -V is. */
static void tell_of_other_batch(struct crossing *crossing)
{
    const struct launch *launch = crossing->launch;
    bool is_bsub = text_equal(launch->name, "bsub");
    if (is_bsub ? words_have(&launch->argv, "-env") : !words_have(&launch->argv, "-V"))
        notice("%s runs unchanged, and envprop's variables reach the job only %s; " SAVE_ADVICE,
               launch->name, is_bsub ? "if -env has 'all'" : "with -V");
}

/* Its only way in is the command line, where values must not go. */
static bool tell_of_no_way(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    if (!crossing->is_idle)
        notice("nothing was passed on by %s, which takes no environment; %s", launch->name,
               launch->decision.launcher->advice);
    launch->env = env_without_chain(&launch->env);
    return false;
}

size_t starting_verb(const struct launch *launch)
{
    const struct verbs *verbs = launch->decision.launcher->verbs;
    const struct words *argv = &launch->argv;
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
               crossing->launch->name);
}

/* The chain stays in its environment, for it may start the command itself after all. */
static bool read_handover(struct crossing *crossing)
{
    if (starting_verb(crossing->launch))
        tell_of_handover(crossing);
    else
        trace_as_plain_program();
    return false;
}

const struct bridge other_batch_bridge = {read_other_batch, .rewrite = tell_of_other_batch},
                    impossible_bridge = {.read = tell_of_no_way},
                    handover_bridge = {.read = read_handover};
