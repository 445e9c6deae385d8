#include "trace/walk.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

struct walk {
    struct trace *trace;
    visitor *visit;
    void *context;
    uint32_t *environment;
    uint32_t *listed; /* for each variable, the last node whose full listing had it */
    struct change *changes;
    size_t count, capacity;
    char *inherited; /* one for each depth */
    size_t size;
    bool is_too_deep;
};

static void change(struct walk *walk, uint32_t variable, uint32_t hash, bool by_envprop)
{
    if (walk->environment[variable] == hash)
        return;
    if (walk->count == walk->capacity)
        walk->changes = grow(walk->changes, walk->capacity++, sizeof *walk->changes);
    walk->changes[walk->count++] =
        (struct change){variable, walk->environment[variable], hash, by_envprop};
    walk->environment[variable] = hash;
}

/* Every variable that is set was set by a change on the way here. */
static void drop_unlisted(struct walk *walk, const struct node *node)
{
    uint32_t index = (uint32_t)(node - walk->trace->nodes);
    for (uint32_t i = 0; i < node->fact_count; i++)
        if (node->facts[i].tag == TAG_SET)
            walk->listed[node->facts[i].subject] = index;
    for (size_t i = walk->count; i-- > 0;)
        if (walk->listed[walk->changes[i].variable] != index)
            change(walk, walk->changes[i].variable, 0, false);
}

static void apply_facts(struct walk *walk, const struct node *node)
{
    if (node->kind == RECORD_NEW)
        drop_unlisted(walk, node);
    for (uint32_t i = 0; i < node->fact_count; i++) {
        struct fact fact = node->facts[i];
        bool by_envprop = fact.tag == TAG_RESTORED || fact.tag == TAG_REMOVED;
        if (by_envprop || fact.tag == TAG_SET || fact.tag == TAG_DROPPED)
            change(walk, fact.subject, fact.hash, by_envprop);
    }
}

static const struct node *past_fork(const struct trace *trace, const struct node *node)
{
    const struct node *child = &trace->nodes[node->first_child];
    bool only_execs = node->kind == RECORD_FORK && node->first_child && !child->next_sibling &&
                      child->kind != RECORD_FORK && child->pid == node->pid;
    return only_execs ? child : node;
}

static void visit_children(struct walk *walk, const struct visit *parent, uint32_t first,
                           size_t depth)
{
    walk->is_too_deep |= first && depth >= MAX_TRACE_DEPTH;
    for (uint32_t index = first; index && depth < MAX_TRACE_DEPTH;
         index = walk->trace->nodes[index].next_sibling) {
        const struct node *node = past_fork(walk->trace, &walk->trace->nodes[index]);
        size_t first_change = walk->count;
        apply_facts(walk, node);
        struct visit visit = {walk->trace,
                              node,
                              parent,
                              walk->changes + first_change,
                              walk->count - first_change,
                              walk->environment,
                              walk->context};
        char *inherited = walk->inherited + (depth + 1) * walk->size;
        memcpy(inherited, inherited - walk->size, walk->size);
        walk->visit(&visit, inherited);
        visit_children(walk, &visit, node->first_child, depth + 1);
        for (; walk->count > first_change; walk->count--)
            walk->environment[walk->changes[walk->count - 1].variable] =
                walk->changes[walk->count - 1].before;
    }
}

void trace_walk(struct trace *trace, visitor *visit, void *context, const void *first, size_t size)
{
    size_t variables = trace->variables.count + 1;
    struct walk walk = {
        .trace = trace,
        .visit = visit,
        .context = context,
        .environment = allocate(variables * sizeof(uint32_t)),
        .listed = allocate(variables * sizeof(uint32_t)),
        .changes = allocate(sizeof(struct change)),
        .inherited = memcpy(allocate((MAX_TRACE_DEPTH + 1) * size), first, size),
        .size = size,
    };
    visit_children(&walk, NULL, trace->nodes[0].first_child, 0);
    const char *gap = format("processes more than %d levels deep are left out", MAX_TRACE_DEPTH);
    if (walk.is_too_deep && !words_have(&trace->gaps, gap))
        words_add(&trace->gaps, gap);
    free(walk.inherited);
}
