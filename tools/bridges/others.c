/* Hops that are known from their documents only. */
#include <string.h>

#include "base/names.h"
#include "bridges/driver.h"
#include "common/io.h"
#include "common/message.h"

static bool site_lets_preload_through(const struct launch *launch)
{
    struct words argv = {0}, env = env_without_chain(&launch->env);
    WORDS_ADD(&argv, "qconf", "-sconf");
    const char *settings = output_of("qconf", &argv, &env);
    return strcasestr(settings, "ENABLE_SUBMIT_LD_PRELOAD=true") ||
           strstr(settings, "ENABLE_SUBMIT_LD_PRELOAD=1");
}

void bridge_qrsh(struct launch *launch)
{
    struct payload payload = payload_gather(launch);
    struct words none = {0}, entries = payload_own_entries(launch, &payload, &none), names = {0};
    launch_take_payload(launch, &payload, &entries);
    words_add_all(&entries, words_vector(&payload.values));
    words_add(&names, PRELOAD_VARIABLE);
    for (size_t i = 0; i < entries.count; i++)
        if (is_identifier(entry_name(entries.at[i])))
            words_add(&names, copy_span(entry_name(entries.at[i])));
    if (!words_have(&launch->argv, "-V")) {
        words_insert(&launch->argv, 1, words_join(&names, ","));
        words_insert(&launch->argv, 1, "-v");
    }
    if (!site_lets_preload_through(launch))
        notice("Grid Engine filters " PRELOAD_VARIABLE " unless the site sets "
               "ENABLE_SUBMIT_LD_PRELOAD, and envprop leaves it so: %s",
               payload_without_library(launch, &none));
}

/* bsub passes everything unless -env is given, qsub nothing unless -V is. */
void bridge_other_batch(struct launch *launch)
{
    bool is_bsub = text_equal(launch->name, "bsub");
    launch_leave_for_job(launch);
    struct payload payload = payload_gather(launch);
    launch_take_payload(launch, &payload, &(struct words){0});
    if (is_bsub ? words_have(&launch->argv, "-env") : !words_have(&launch->argv, "-V"))
        notice("%s runs unchanged, and envprop's variables reach the job only %s", launch->name,
               is_bsub ? "if -env has 'all'" : "with -V");
}

/* Its only way in is the command line, where values must not go. */
void bridge_none_possible(struct launch *launch)
{
    notice("nothing was passed on by %s, which takes no environment; submit the job with qsub -V",
           launch->name);
}
