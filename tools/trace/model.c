#include "trace/model.h"

const char *trace_text(const struct trace *trace, uint32_t text)
{
    return table_text(&trace->texts, text);
}

const char *trace_value(const struct trace *trace, uint32_t variable, uint32_t hash)
{
    const uint32_t key[] = {variable, hash};
    uint32_t number = table_find(&trace->value_keys, KEY_OF(key));
    return number ? trace->values.at[number - 1] : NULL;
}

bool node_starts_rank(const struct node *node)
{
    return node->identity.family >= 0;
}

bool node_has_fact(const struct node *node, char tag, uint32_t subject)
{
    for (uint32_t i = 0; i < node->fact_count; i++)
        if (node->facts[i].tag == tag && node->facts[i].subject == subject)
            return true;
    return false;
}

static const struct node *successor_of(const struct trace *trace, const struct node *node)
{
    for (uint32_t index = node->first_child; index; index = trace->nodes[index].next_sibling) {
        const struct node *child = &trace->nodes[index];
        bool is_same_process = child->pid == node->pid && child->host == node->host;
        if (child->kind != RECORD_FORK && (is_same_process || node->bridge))
            return child->program_kind == PROGRAM_LAUNCHER || node_starts_rank(child) ? NULL
                                                                                      : child;
    }
    return NULL;
}

const struct node *node_last_program(const struct trace *trace, const struct node *node)
{
    for (const struct node *next; (next = successor_of(trace, node));)
        node = next;
    return node;
}

static bool node_is_batch(const struct node *node)
{
    return hop_nature(node->bridge) == HOP_QUEUE;
}

enum chain_end node_end(const struct node *node)
{
    if (node->end || node->first_child || node->kind == RECORD_FORK)
        return node->end_kind;
    if (node_is_batch(node))
        return END_QUEUED;
    if (node->bridge)
        return node->bridge == BRIDGE_SSH && !node->target ? END_LEFT_ALONE : END_NO_PROGRAM;
    return node->has_started ? END_NONE : END_NOT_STARTED;
}

bool node_hides_program(const struct trace *trace, const struct node *node)
{
    for (uint32_t index = node->first_child; index; index = trace->nodes[index].next_sibling)
        if (trace->nodes[index].kind != RECORD_FORK || trace->nodes[index].first_child)
            return false;
    return node->may_start_unseen || node->end_kind == END_HANDED_OVER ||
           node->end_kind == END_OTHER_ROOT;
}

const char *node_end_text(const struct trace *trace, const struct node *node)
{
    return node->end ? trace_text(trace, node->end) : end_text(node_end(node));
}

bool trace_has_ranks(const struct trace *trace)
{
    for (size_t i = 1; i < trace->node_count; i++)
        if (node_starts_rank(&trace->nodes[i]) && !trace->nodes[i].has_failed)
            return true;
    return false;
}

bool trace_awaits_queued_job(const struct trace *trace, bool has_failed)
{
    for (const struct node *it = trace->nodes + 1; it < trace->nodes + trace->node_count; it++)
        if (node_is_batch(it) && !it->first_child && !it->end && (it->parent || !has_failed))
            return true;
    return false;
}
