#include "core/link.h"

#include "core/siphash.h"

static uint64_t digest(const struct plan *plan, const char *name, char *const envp[])
{
    uint64_t sum = siphash(plan->trace_key, span_of(name));
    for (; envp && *envp; envp++)
        if (!text_after(*envp, "ENVPROP_"))
            sum += siphash(plan->trace_key, span_of(*envp));
    return sum;
}

struct link_entry link_make(const struct plan *plan, uint64_t node, const char *name,
                            char *const envp[])
{
    struct link_entry link;
    struct arena arena = {.base = link.text, .size = sizeof link.text};
    arena_put_text(&arena, LINK_VARIABLE "=");
    arena_put_hex(&arena, node, 16);
    arena_put_hex(&arena, digest(plan, name, envp), 16);
    arena_end_text(&arena, 0);
    return link;
}

uint64_t link_follow(const struct plan *plan, const char *name, char *const envp[], bool *is_own)
{
    const char *link = envp_value(envp, LINK_VARIABLE);
    uint64_t node, expected;
    bool is_valid = link && text_take_hex(&link, 16, &node) && text_take_hex(&link, 16, &expected);
    *is_own = is_valid && expected == digest(plan, name, envp);
    return is_valid ? node : 0;
}
