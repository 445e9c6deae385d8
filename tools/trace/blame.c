#include "trace/blame.h"

#include "common/memory.h"

enum {
    MOST_HOPS = 10
};

static const char *name_of(const struct visit *visit)
{
    return visit->node->name ? trace_text(visit->trace, visit->node->name) : "(not recorded)";
}

static const char *with_option(const struct visit *visit)
{
    uint32_t option = visit->node->option;
    return option ? format("%s %s", name_of(visit), trace_text(visit->trace, option))
                  : name_of(visit);
}

/* Forks and a launcher's own steps are left out, except at the end. */
static const char *path_to(const struct visit *last)
{
    struct words names = {0};
    for (const struct visit *it = last; it; it = it->parent) {
        bool is_inner_step = it->parent && it->parent->node->program_kind == PROGRAM_LAUNCHER &&
                             it->node->program_kind == PROGRAM_LAUNCHER && !it->node->bridge;
        if (it != last && (it->node->kind == RECORD_FORK || is_inner_step))
            continue;
        if (names.count && text_equal(names.at[0], name_of(it)))
            continue;
        if (names.count < MOST_HOPS || !it->parent)
            words_insert(&names, 0, name_of(it));
        else if (names.count == MOST_HOPS)
            words_insert(&names, 0, "...");
    }
    return words_join(&names, " > ");
}

/* The launcher above an ssh that would have forwarded everything, but for an option. */
static const struct visit *limited_launcher(const struct visit *ssh)
{
    for (const struct visit *it = ssh->parent; it && !node_starts_rank(it->node); it = it->parent)
        if (it->node->program_kind == PROGRAM_LAUNCHER && it->node->option && !it->node->bridge)
            return it;
    return NULL;
}

static const char *cause_beyond_bridge(const struct visit *hop, bool is_lost)
{
    switch (hop_nature(hop->node->bridge)) {
    case HOP_LOGIN:
        if (!is_lost)
            return "overwritten by a login file, or by sshd";
        if (limited_launcher(hop))
            return format("a launcher's option: %s does not forward it",
                          with_option(limited_launcher(hop)));
        return "ssh starts with a new environment";
    case HOP_CONTAINER:
        return format(is_lost ? "the container: %s does not pass it in"
                              : "the container: its image or %s sets it",
                      with_option(hop));
    default:
        return format(is_lost ? "the scheduler: %s does not export it"
                              : "the scheduler: %s or the node sets it",
                      with_option(hop));
    }
}

struct blame blame_for(const struct visit *visit, const struct change *change)
{
    if (change->by_envprop || !visit->parent)
        return (struct blame){path_to(visit), "a rule of envprop's removes it", REMEDY_NONE, false};
    const struct visit *hop = visit->parent;
    while (hop->node->kind == RECORD_FORK && hop->parent)
        hop = hop->parent;
    bool is_lost = !change->after, is_outside = visit->node->kind == RECORD_NEW;
    struct blame blame = {path_to(hop), NULL, is_lost ? REMEDY_KEEP : REMEDY_SET, false};

    if (is_outside && hop->node->bridge) {
        blame.cause = cause_beyond_bridge(hop, is_lost);
        blame.remedy = hop->node->bridge == BRIDGE_SSH ? REMEDY_KEEP : blame.remedy;
        return blame;
    }
    if (hop->node->program_kind == PROGRAM_LAUNCHER) {
        blame.cause = format(is_lost ? "a launcher's option or habit: %s drops it"
                                     : "a launcher's option or habit: %s sets it",
                             with_option(hop));
    } else {
        blame.cause =
            format("%s by a script or program: %s", is_lost ? "dropped" : "changed", name_of(hop));
        blame.names_programs = true;
    }
    /* A kept value does not come back in a program that the library is not in. */
    if (hop->node->role == ROLE_RANK && (!is_lost || hop->node->end))
        blame.remedy = REMEDY_SET_IN_PROGRAM;
    else if (hop->node->end)
        blame.remedy = REMEDY_SET;
    return blame;
}
