/* Several schedulers have a qsub. Those of Slurm and Torque keep the chain in their environment. */
#include <string.h>

#include "common/io.h"
#include "helper/bridges/bridges.h"

static const struct bridge *choose(const struct crossing *crossing)
{
    const struct hop *hop = crossing->hop;
    if (crossing->is_idle)
        return &other_batch_bridge;
    struct question question = {hop->path, .env = env_without_chain(&hop->env),
                                .with_errors = true};
    WORDS_ADD(&question.argv, hop->argv.at[0], "--version");
    const char *answer = answer_to(&question);
    return strstr(answer, "pbs_version")               ? &pbs_bridge
           : strstr(answer, "invalid option argument") ? &gridengine_bridge
                                                       : &other_batch_bridge;
}

const struct bridge qsub_bridge = {.choose = choose};
