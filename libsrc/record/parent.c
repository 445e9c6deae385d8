#include "record/parent.h"

#include "base/siphash.h"

static uint64_t digest(const struct plan *plan, const char *name, char *const envp[])
{
    uint64_t sum = siphash(plan->trace_key, span_of(name));
    for (; envp && *envp; envp++)
        if (!text_after(*envp, "ENVPROP_"))
            sum += siphash(plan->trace_key, span_of(*envp));
    return sum;
}

struct parent_entry parent_entry_make(const struct plan *plan, uint64_t node, uint64_t copies,
                                      const char *name, char *const envp[])
{
    struct parent_entry parent;
    struct arena arena = {.base = parent.text, .size = sizeof parent.text};
    arena_put_text(&arena, PARENT_VARIABLE "=");
    arena_put_hex(&arena, node, 16);
    arena_put_hex(&arena, digest(plan, name, envp), 16);
    arena_put_hex(&arena, copies, 16);
    arena_end_text(&arena, 0);
    return parent;
}

uint64_t parent_node(const struct plan *plan, const char *name, char *const envp[], bool *is_own)
{
    const char *parent = envp_value(envp, PARENT_VARIABLE);
    uint64_t node, expected;
    bool is_valid =
        parent && text_take_hex(&parent, 16, &node) && text_take_hex(&parent, 16, &expected);
    *is_own = is_valid && expected == digest(plan, name, envp);
    return is_valid ? node : 0;
}

uint64_t parent_copies(const struct plan *plan, char *const envp[], struct snapshot snapshot)
{
    const char *parent = envp_value(envp, PARENT_VARIABLE);
    uint64_t last = 0;
    bool has_copies = parent;
    for (int i = 0; i < 3 && has_copies; i++)
        has_copies = text_take_hex(&parent, 16, &last);
    return (has_copies ? last : 0) | copies_find(plan, snapshot, snapshot, (struct snapshot){0});
}
