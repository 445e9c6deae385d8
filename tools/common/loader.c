#include "common/loader.h"

#include "base/inspect.h"
#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"

struct listing loader_list(const char *owner, const char *program, const char *search_path,
                           const char *preload)
{
    char loader[LOADER_PATH_SIZE];
    if (!inspect_loader(program, loader) || !inspect_loader(owner, loader))
        return (struct listing){0};
    struct question question = {loader, .with_errors = true};
    WORDS_ADD(&question.argv, loader, "--list",
              text_has(program, '/') ? program : format("./%s", program));
    env_set(&question.env, "LD_LIBRARY_PATH", search_path);
    env_set(&question.env, PRELOAD_VARIABLE, preload);
    words_add(&question.env, DISABLE_VARIABLE "=1");
    struct words lines = words_split(answer_to(&question), "\t\n");
    return (struct listing){lines, question.status != 0};
}
