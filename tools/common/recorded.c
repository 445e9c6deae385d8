#include "common/recorded.h"

#include "common/memory.h"
#include "record/copies.h"

struct record record_whole(const struct plan *plan, const char *key, const struct record_head *head,
                           const struct words *env)
{
    static struct rule every_name = {"*", .kind = ITEM_RECORDED};
    struct view *view = allocate(sizeof *view);
    view->plan = plan ? *plan : (struct plan){.rules = &every_name, .count = 1};
    view->plan.trace_key = key;
    view_index(view, shared_arena(), NULL);
    struct snapshot snapshot = snapshot_take(shared_arena(), words_vector(env));
    check_arena();
    struct record record = record_begin(shared_arena(), view, head);
    record.copies = copies_find(&view->plan, snapshot, snapshot, (struct snapshot){0});
    record_put_entries(&record, TAG_SET, snapshot);
    return record;
}
