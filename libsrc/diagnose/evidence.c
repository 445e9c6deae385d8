#include "diagnose/evidence.h"

#include "base/search.h"

struct record evidence_begin(struct arena *arena)
{
    struct record_head head =
        trace_head(&process.view.plan, RECORD_EVIDENCE, self.first_node, 0, "");
    return record_begin(arena, NULL, &head);
}

void evidence_write(struct span record)
{
    if (record.size && file_exists(process.view.plan.trace_folder))
        trace_write(&process.view.plan, record);
}
