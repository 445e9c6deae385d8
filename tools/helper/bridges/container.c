#include "helper/bridges/container.h"

#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "helper/step/recording.h"
#include "record/tracefile.h"

#define MAX_ENV_FILE_SIZE ((size_t)1 << 20)

/* Single files, since a whole folder could hide one of the image's. */
struct words container_mounts(const struct crossing *crossing, const char *refused)
{
    const struct plan *plan = &crossing->hop->view.plan;
    struct words wanted = words_split(crossing->preload, ": "), mounts = {0};
    words_insert(&wanted, 0, plan->helper);
    if (plan->trace_folder) {
        trace_write(plan, span_of("")); /* makes the folder on this host */
        words_add(&wanted, plan->trace_folder);
    }
    FOR_EACH_RULE(rule, plan)
        if (kind_is_rule(rule->kind) && text_after(rule->text, PRELOAD_VARIABLE "="))
            words_add(&wanted, entry_value(rule->text));
    for (char *const *it = words_vector(&wanted); *it; it++)
        if (**it == '/' && !strpbrk(*it, refused) && !access(*it, F_OK) &&
            !words_have(&mounts, *it))
            words_add(&mounts, *it);
    return mounts;
}

const char *container_entry(int status)
{
    return format(CONTAINER_VARIABLE "=%d", status);
}

void note_assigned_file(struct crossing *crossing, const char *path)
{
    struct words lines = words_split(peek_file(path, MAX_ENV_FILE_SIZE).at, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_has(lines.at[i], '='))
            words_add(&crossing->assigned, trimmed(span_of(lines.at[i])));
}

void tell_of_no_mounts(const struct crossing *crossing, const char *cause)
{
    struct words lost = lost_without_library(crossing, true);
    trace_end(END_OTHER_ROOT);
    if (lost.count)
        notice("%s, so only plain variables arrive, and not %s", cause, words_join(&lost, ", "));
}
