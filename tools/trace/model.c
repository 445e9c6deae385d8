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

bool node_is_batch(const struct node *node)
{
    return node->bridge == BRIDGE_SBATCH || node->bridge == BRIDGE_CONDOR ||
           node->bridge == BRIDGE_OTHER_BATCH;
}

const char *node_end(const struct trace *trace, const struct node *node)
{
    if (node->end)
        return trace_text(trace, node->end);
    if (node->first_child || node->kind == RECORD_FORK)
        return NULL;
    if (node_is_batch(node))
        return "queued, or library missing";
    if (node->bridge == BRIDGE_SSH && !node->target)
        return "left alone";
    if (node->bridge || !node->has_started)
        return "no record: library missing, or it never started";
    return NULL;
}

bool trace_awaits_queued_job(const struct trace *trace)
{
    for (size_t i = 1; i < trace->node_count; i++)
        if (node_is_batch(&trace->nodes[i]) && !trace->nodes[i].first_child && !trace->nodes[i].end)
            return true;
    return false;
}
