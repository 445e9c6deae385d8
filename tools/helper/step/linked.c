#include "helper/step/linked.h"

#include <string.h>

#include "base/inspect.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"

struct listing loader_list(const struct hop *hop, const char *program, const char *preload)
{
    char *loader = allocate(LOADER_PATH_SIZE);
    if (!inspect_loader(program, loader))
        return (struct listing){0};
    struct question question = {loader, .with_errors = true};
    WORDS_ADD(&question.argv, loader, "--list",
              text_has(program, '/') ? program : format("./%s", program));
    env_set(&question.env, "LD_LIBRARY_PATH", env_get(&hop->env, "LD_LIBRARY_PATH"));
    env_set(&question.env, PRELOAD_VARIABLE, preload);
    words_add(&question.env, DISABLE_VARIABLE "=1");
    const char *text = answer_to(&question);
    return (struct listing){text, loader, question.status != 0};
}

void linked_find(struct hop *hop)
{
    const struct plan *plan = &hop->view.plan;

    struct words lines = words_split(loader_list(hop, hop_program(hop), NULL).text, "\t\n");
    for (size_t i = 0; i < lines.count; i++)
        hop->view.state.linked |= selectors_of_library(
            plan, copy_span((struct span){lines.at[i], strcspn(lines.at[i], " ")}));
}
