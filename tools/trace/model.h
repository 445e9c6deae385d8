/* A trace in memory: a tree of nodes, each one program in one process. */
#ifndef ENVPROP_MODEL_H
#define ENVPROP_MODEL_H

#include "common/words.h"
#include "record/record.h"
#include "trace/table.h"

/* A tagged field of a record that a node can have many of. */
struct fact {
    uint32_t subject : 24; /* a variable, or a text, or a rule's index */
    uint32_t tag : 8;
    uint32_t hash; /* of the variable's value */
};

struct node {
    uint64_t time;
    uint32_t parent, first_child, next_sibling;     /* 0 for none; node 0 is above all roots */
    uint32_t pid;                                   /* 0 if a spawned program has left no record */
    uint32_t name, host, option, end, target, plan; /* texts */
    uint32_t fact_count;
    struct fact *facts;
    struct identity identity; /* where a rank starts; else its family is -1 */
    char kind;                /* of the record that made it; 0 if that is missing */
    uint8_t role, program_kind, bridge, end_kind;
    bool has_started, has_failed, is_wrapper, may_start_unseen;
};

struct trace {
    struct node *nodes;
    size_t node_count;
    struct table ids, texts, variables;
    struct table value_keys; /* a variable and a hash */
    struct words values;     /* by their keys' numbers - 1 */
    struct words gaps;       /* what could not be read */
    size_t other_runs;
    const char *run;
};

const char *trace_text(const struct trace *trace, uint32_t text);
/* NULL unless the value was recorded. */
const char *trace_value(const struct trace *trace, uint32_t variable, uint32_t hash);
bool node_starts_rank(const struct node *node);
bool node_has_fact(const struct node *node, char tag, uint32_t subject);
/* The program that its process ends up as, by exec or beyond a bridge. It stops before a launcher.
 */
const struct node *node_last_program(const struct trace *trace, const struct node *node);
/* Why nothing is known of what lies below it. */
enum chain_end node_end(const struct node *node);
/* It may have started a program, of which nothing is known. */
bool node_hides_program(const struct trace *trace, const struct node *node);
/* NULL for END_NONE. */
const char *node_end_text(const struct trace *trace, const struct node *node);
bool trace_has_ranks(const struct trace *trace);
/* has_failed tells of COMMAND, which may be the very call that submits. */
bool trace_awaits_queued_job(const struct trace *trace, bool has_failed);

#endif
