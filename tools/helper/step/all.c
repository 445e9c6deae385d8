#include "helper/step/all.h"

#include "common/memory.h"
#include "plan/unset.h"

struct words names_unset_by_job(const struct view *view)
{
    const char *seen = view->plan.canary ? view->variables[VARIABLE_SEEN].remembered : NULL;
    struct words names = words_split(seen ? entry_value(seen) : NULL, SEEN_SEPARATOR), unset = {0};
    for (char *const *it = words_vector(&names); *it; it++) {
        int32_t index = view_find(view, span_of(*it));
        if (index < 0 || !view->variables[index].remembered)
            words_add(&unset, *it);
    }
    return unset;
}

const char *seen_with_names(const char *seen, const struct words *entries)
{
    struct span *names = allocate(entries->count * sizeof *names);
    size_t count = 0;
    for (char *const *it = words_vector(entries); *it; it++) {
        struct span name = entry_name(*it);
        if (!name_is_reserved(name) && !name_is_local(name) && !span_is(name, PRELOAD_VARIABLE))
            names[count++] = name;
    }
    return seen_with(shared_arena(), format(SEEN_VARIABLE "=%s", seen ? seen : ""), names, count);
}
