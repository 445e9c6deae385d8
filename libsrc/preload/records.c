#include "preload/records.h"

#include <unistd.h>

#include "preload/next.h"
#include "preload/objects.h"
#include "preload/scratch.h"
#include "record/conditions.h"

enum {
    BARE_RECORD_SIZE = 1024
};

/* Written by the constructor, and in a child of fork, which has its own copy. */
static struct {
    uint64_t node, first_node, copies;
    const char *name;
    struct snapshot environment;
} own;

struct report {
    const struct decision *decision;
    char *const *envp;
};

bool trace_has_call(const char *name, char *const envp[])
{
    bool is_own;
    return parent_node(&process.view.plan, name, envp, &is_own) != own.first_node && is_own;
}

void trace_name_parent(struct traced_call *traced, struct edit *edit)
{
    traced->parent = parent_entry_make(&process.view.plan, own.node, own.copies, "", NULL);
    edit->entries[VARIABLE_PARENT] = traced->parent.text;
}

void trace_call(struct traced_call *traced, struct arena *arena, const struct decision *decision,
                const struct start *asked, char *const envp[], enum chain_end end)
{

    const struct plan *plan = &process.view.plan;
    if (!own.environment.slots)
        return;
    traced->head = trace_head(plan, RECORD_CALL, 0, own.node, decision->name);
    if (traced->makes_process)
        traced->head.pid = 0;

    struct snapshot given = snapshot_take(arena, asked->envp), passed = snapshot_take(arena, envp);
    struct record record = record_begin(arena, &process.view, &traced->head);
    record.copies = own.copies;
    const struct snapshot secrets[] = {own.environment, given};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        record.copies |= copies_find(plan, secrets[i], passed, own.environment) |
                         copies_in_words(plan, secrets[i], asked->argv);
    traced->parent =
        parent_entry_make(plan, traced->head.node, record.copies, decision->name, envp);
    record_put_decision(&record, decision, asked->argv);
    if (end)
        record_put(&record, TAG_END, span_of(end_text(end)));
    if (traced->may_start_unseen)
        record_put(&record, TAG_UNSEEN, span_of(""));
    record_put_changes(&record, own.environment, given, false);
    record_put_changes(&record, given, passed, true);
    traced->record = record_end(&record);
}

static void write_bare_record(const struct record_head *head)
{
    char bytes[BARE_RECORD_SIZE];
    struct arena arena = {.base = bytes, .size = sizeof bytes};
    struct record record = record_begin(&arena, &process.view, head);
    trace_write(&process.view.plan, record_end(&record));
}

void trace_failed_call(const struct traced_call *traced)
{
    struct record_head head = traced->head;
    head.kind = RECORD_FAILED;
    write_bare_record(&head);
}

void trace_restart(struct traced_call *traced, struct arena *arena, const struct decision *decision,
                   char *const old_envp[], const struct start *start)
{
    traced->head =
        trace_head_on_arrival(&process.view.plan, RECORD_AMEND, decision->name, old_envp);

    struct snapshot none = {0}, before = snapshot_take(arena, old_envp),
                    after = snapshot_take(arena, start->envp);
    struct record record = record_begin(arena, &process.view, &traced->head);
    record.copies = parent_copies(&process.view.plan, old_envp, before);
    traced->parent = parent_entry_make(&process.view.plan, traced->head.node, record.copies,
                                       decision->name, start->envp);
    record_put_decision(&record, decision, start->argv);
    if (traced->head.kind == RECORD_NEW)
        record_put_changes(&record, none, before, false);
    record_put_changes(&record, before, after, true);
    traced->record = record_end(&record);
}

/* Programs overwrite the originals. */
static char *const *copy_of(struct arena *arena, char *const envp[])
{
    size_t count = vector_count(envp);
    const char **copy = arena_take(arena, (count + 1) * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = arena_copy(arena, span_of(envp[i]));
    return (char *const *)copy;
}

static void put_unloaded(struct record *record, char *const envp[])
{
    const char *rest = envp_value(envp, PRELOAD_VARIABLE);
    for (struct span entry; rest && text_next_word(&rest, ": ", &entry);)
        if (!is_loaded(span_base_name(entry)))
            record_put(record, TAG_UNLOADED, entry);
}

/* So that what this process starts past the hooks finds its place. */
static void become_parent(const struct report *arrival)
{
    struct parent_entry parent =
        parent_entry_make(&process.view.plan, own.node, own.copies, own.name, arrival->envp);
    char *value = (char *)envp_value(arrival->envp, PARENT_VARIABLE);
    struct span wanted = span_of(entry_value(parent.text));
    if (value && span_of(value).size == wanted.size)
        __builtin_memcpy(value, wanted.at, wanted.size);
}

static bool report_arrival(struct arena *arena, void *context)
{
    const struct report *arrival = context;
    struct record_head head = trace_head_on_arrival(&process.view.plan, RECORD_STARTED,
                                                    arrival->decision->name, arrival->envp);
    const char *name = arena_copy(arena, span_of(head.name));
    struct snapshot none = {0}, environment = snapshot_take(arena, copy_of(arena, arrival->envp));

    struct record record = record_begin(arena, &process.view, &head);
    record.copies = parent_copies(&process.view.plan, arrival->envp, environment);
    if (head.kind == RECORD_NEW) {
        record_put_decision(&record, arrival->decision, NULL);
        record_put_changes(&record, none, environment, false);
    }
    put_unloaded(&record, arrival->envp);
    record_put_limits(&record, TAG_LIMITS);
    record_put_folder(&record, TAG_FOLDER);
    put_objects(&record, arrival->decision->next.role != ROLE_LAUNCHER);
    struct span line = record_end(&record);
    if (arena->full)
        return false;

    trace_write(&process.view.plan, line);
    own.node = own.first_node = head.node;
    own.copies = record.copies;
    own.name = name;
    own.environment = environment;
    if (head.kind == RECORD_NEW)
        become_parent(arrival);
    return true;
}

void trace_arrival(const struct decision *decision, char *const envp[])
{
    with_lasting_memory(report_arrival, &(struct report){decision, envp});
}

/* Hooked only so that subshells and forked workers keep their place. vfork cannot be wrapped. */
HOOK pid_t fork(void)
{
    pid_t child = NEXT(NEXT_FORK, fork)();
    if (child == 0 && own.node) {
        struct record_head head =
            trace_head(&process.view.plan, RECORD_FORK, 0, own.node, own.name);
        own.node = head.node;
        write_bare_record(&head);
    }
    return child;
}
