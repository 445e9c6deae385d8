/* Hops that are known from their documents only. */
#include <string.h>

#include "base/names.h"
#include "bridges/bridges.h"
#include "common/io.h"
#include "common/memory.h"

static bool site_lets_preload_through(const struct launch *launch)
{
    struct words argv = {0}, env = env_without_chain(&launch->env);
    WORDS_ADD(&argv, "qconf", "-sconf");
    const char *settings = output_of("qconf", &argv, &env);
    return strcasestr(settings, "ENABLE_SUBMIT_LD_PRELOAD=true") ||
           strstr(settings, "ENABLE_SUBMIT_LD_PRELOAD=1");
}

static bool read_qrsh(struct crossing *crossing)
{
    static const char *const every_name[] = {"*", NULL};
    crossing->own_names = every_name;
    if (crossing->launch->view.plan.canary && !words_have(&crossing->launch->argv, "-V"))
        notice("qrsh gets nothing from --all, since other users can read a job's variables; "
               "-x names what it may pass on");
    return !crossing->is_idle;
}

static void rewrite_qrsh(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    struct words names = {0}, entries = crossing->own;
    words_add_all(&entries, words_vector(&crossing->plain));
    words_add(&names, PRELOAD_VARIABLE);
    for (size_t i = 0; i < entries.count; i++)
        if (is_identifier(entry_name(entries.at[i])))
            words_add(&names, name_of_entry(entries.at[i]));
    if (!words_have(&launch->argv, "-V")) {
        words_insert(&launch->argv, 1, words_join(&names, ","));
        words_insert(&launch->argv, 1, "-v");
    }
    if (!site_lets_preload_through(launch))
        notice("Grid Engine filters " PRELOAD_VARIABLE " unless the site sets "
               "ENABLE_SUBMIT_LD_PRELOAD, and envprop leaves it so: %s",
               without_library(crossing));
}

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
        notice("%s runs unchanged, and envprop's variables reach the job only %s", launch->name,
               is_bsub ? "if -env has 'all'" : "with -V");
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

const struct bridge qrsh_bridge = {read_qrsh, .rewrite = rewrite_qrsh},
                    other_batch_bridge = {read_other_batch, .rewrite = tell_of_other_batch},
                    impossible_bridge = {.read = tell_of_no_way};
