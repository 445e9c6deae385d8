#include "preload/linked.h"

#include "preload/next.h"
#include "preload/scratch.h"
#include "preload/symbols.h"

struct search {
    const struct plan *plan;
    uint32_t found;
};

static const struct link_map *loaded_as(const char *name)
{
    const struct link_map *object = first_loaded_object();
    while (object && !text_equal(object->l_name, name) &&
           !text_equal(text_base_name(object->l_name), name) &&
           !text_equal(object_soname(object), name))
        object = object->l_next;
    return object;
}

static bool follow_needs(struct arena *arena, void *context)
{
    struct search *search = context;
    size_t most = 0, count = 1;
    for (const struct link_map *it = first_loaded_object(); it; it = it->l_next)
        most++;
    const struct link_map **needed = most ? arena_take(arena, most * sizeof(void *)) : NULL;
    if (!needed)
        return !arena->full;
    needed[0] = first_loaded_object();
    for (size_t done = 0; done < count; done++) {
        const ElfW(Dyn) *entry = NULL;
        for (const char *name; (name = object_next_need(needed[done], &entry));) {
            const struct link_map *object = loaded_as(name);
            size_t place = 0;
            while (place < count && needed[place] != object)
                place++;
            if (object && place == count)
                needed[count++] = object;
            search->found |= selectors_of_library(search->plan, name);
        }
    }
    return true;
}

uint32_t linked_selectors(const struct plan *plan)
{
    struct search search = {plan, 0};
    with_scratch(follow_needs, &search);
    return search.found;
}
