#include "trace/census.h"

#include "common/message.h"
#include "trace/members.h"
#include "trace/walk.h"

enum {
    MOST_RANGES = 6
};

/* MPI_Comm_spawn makes more than one under a launcher; their sizes tell them apart. */
struct world {
    const struct node *launcher;
    uint32_t size;
    struct numbers ranks;
};

struct counting {
    struct census census;
    struct table keys;
    struct world *worlds;
    size_t world_count;
    struct numbers unreached, not_followed;
};

static void count_rank(struct counting *counting, const struct node *node,
                       const struct node *launcher)
{
    counting->census.ranks_seen++;
    if (node->identity.size <= 0 || node->identity.rank < 0)
        return;
    /* torchrun is started once on each host, for one world. */
    launcher = node->identity.family == FAMILY_TORCH ? NULL : launcher;
    const uintptr_t key[] = {(uintptr_t)launcher, (uintptr_t)node->identity.size};
    uint32_t number = table_add(&counting->keys, KEY_OF(key));
    if (number > counting->world_count) {
        struct world world = {.launcher = launcher, .size = (uint32_t)node->identity.size};
        APPEND(counting->worlds, counting->world_count, world);
    }
    numbers_add(&counting->worlds[number - 1].ranks, (uint32_t)node->identity.rank);
}

static void count_node(const struct visit *visit, void *inherited)
{
    struct counting *counting = visit->context;
    const struct node *node = visit->node, **launcher = inherited;
    if (node->program_kind == PROGRAM_LAUNCHER && !*launcher)
        *launcher = node;
    if (node_starts_rank(node)) {
        count_rank(counting, node, *launcher);
        *launcher = NULL;
    }

    const char *end = node_end(visit->trace, node);
    if (!node->bridge || node->first_child || !end || (node->bridge == BRIDGE_SSH && !node->target))
        return;
    if (node->target) {
        numbers_add(node->end ? &counting->not_followed : &counting->unreached, node->target);
        return;
    }
    const char *sentence = printable(
        format("Nothing is known beyond %s (%s).", trace_text(visit->trace, node->name), end));
    if (!words_have(&counting->census.silent_hops, sentence))
        words_add(&counting->census.silent_hops, sentence);
}

static void find_missing(struct census *census, const struct trace *trace, struct world *world)
{
    numbers_settle(&world->ranks);
    struct words ranges = {0};
    size_t missing = 0;
    for (size_t i = 0, next = 0; next < world->size; i++) {
        size_t seen = i < world->ranks.count && world->ranks.at[i] < world->size
                          ? world->ranks.at[i]
                          : world->size;
        missing += seen - next;
        if (seen > next && ranges.count <= MOST_RANGES)
            words_add(&ranges, ranges.count == MOST_RANGES ? "..."
                               : seen - 1 == next          ? format("%zu", next)
                                                           : format("%zu-%zu", next, seen - 1));
        next = seen + 1;
    }
    census->ranks_missing += missing;
    if (missing)
        words_add(
            &census->short_launches,
            printable(format("%s lacks %zu of its %u ranks (%s).",
                             world->launcher ? format("The launch by %s",
                                                      trace_text(trace, world->launcher->name))
                                             : "A launch",
                             missing, world->size, words_join(&ranges, ","))));
}

struct census census_take(struct trace *trace)
{
    struct counting counting = {0};
    const struct node *no_launcher = NULL;
    trace_walk(trace, count_node, &counting, &no_launcher, sizeof(struct node *));
    for (size_t i = 0; i < counting.world_count; i++)
        find_missing(&counting.census, trace, &counting.worlds[i]);
    if (counting.unreached.count)
        words_add(&counting.census.silent_hops,
                  format("No record from %s: ssh failed, envprop is missing there, or the trace is "
                         "in that host's own folder.",
                         hosts_text(trace, &counting.unreached)));
    if (counting.not_followed.count)
        words_add(&counting.census.silent_hops,
                  format("No record from %s: envprop follows ssh there only with --hosts.",
                         hosts_text(trace, &counting.not_followed)));
    return counting.census;
}
