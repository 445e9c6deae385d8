/* One line of a trace. docs/formats.rst describes it; kinds and tags are never reassigned. */
#ifndef ENVPROP_RECORD_H
#define ENVPROP_RECORD_H

#include "plan/edit.h"
#include "record/ends.h"

#define RECORD_VERSION "1"
#define TRACE_SUFFIX ".trace"

/* A node is one program in one process. */
enum record_kind {
    RECORD_CALL = 'c',    /* the parent is about to start a new node */
    RECORD_NEW = 'n',     /* a node whose parent was outside the chain reports itself */
    RECORD_AMEND = 'a',   /* the helper has prepared a node */
    RECORD_STARTED = 's', /* the library has been loaded into it */
    RECORD_FORK = 'f',
    RECORD_FAILED = 'x', /* the call has not started it after all */
};

enum record_tag {
    TAG_SET = '+', /* by the job: NAME:HASH or NAME:HASH=VALUE */
    TAG_DROPPED = '-',
    TAG_RESTORED = '>', /* the same two by envprop */
    TAG_REMOVED = '<',
    TAG_ROLE = 'r',     /* ROLE,PROGRAM_KIND,BRIDGE */
    TAG_RANK = 'i',     /* one starts here: the numbers of its identity, each + 1 */
    TAG_OPTION = 'o',   /* of a launcher, that limits what it passes on */
    TAG_END = 'e',      /* why the chain ends here */
    TAG_HOST = 'h',     /* where ssh goes */
    TAG_CARRIED = 'c',  /* a name that a bridge passes on */
    TAG_APPLIED = 'f',  /* the index of a rule that is not the whole job's */
    TAG_PLAN = 'p',     /* the plan without its values */
    TAG_UNLOADED = 'u', /* a preload that the loader has skipped */
    TAG_WRAPPER = 'w',  /* it is a --wrap's own program */
    TAG_UNSEEN = 'g',   /* it may start a program past the hooks */
    TAG_UNMET = 'm',    /* what a rule calls for and did not get */
};

struct record_head {
    char kind;
    uint64_t node, parent;
    uint64_t time; /* microseconds since 1970 */
    uint32_t pid;
    const char *name;
};

/* An environment, indexed by name. All zero, it is empty. */
struct snapshot {
    const char **slots;
    size_t mask;
};

struct record {
    struct arena *arena;
    const struct view *view;
    size_t start;
    bool is_command; /* what the rules replace here goes no further, and so not into the record */
};

/* An arena holds one text at a time, so take snapshots before record_begin. */
struct snapshot snapshot_take(struct arena *arena, char *const envp[]);

struct record record_begin(struct arena *arena, const struct view *view,
                           const struct record_head *head);
void record_put(struct record *record, char tag, struct span text);
void record_put_decision(struct record *record, const struct decision *decision,
                         char *const argv[]);
void record_put_changes(struct record *record, struct snapshot before, struct snapshot after,
                        bool by_envprop);
/* Empty if the arena is full. */
struct span record_end(struct record *record);

#endif
