#include "request/tracing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "record/parent.h"
#include "record/tracefile.h"

/* Names sort by time, and a second run into the same folder stays apart from the first. */
static const char *name_for_run(void)
{
    struct timeval now;
    char date[sizeof "20260101-235959"];
    gettimeofday(&now, NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
    return format("%s.%06ld-%.6s", date, (long)now.tv_usec, unique_word());
}

void tracing_complete(struct request *request)
{
    request->selector = NULL;
    request->observes |= request->why.count && !request->diffs && !request->checks;
    for (size_t i = 0; i < request->why.count; i++)
        request_add_own(request, ITEM_RECORDED, request->why.at[i]);
    if (request->diffs)
        request_add_own(request, ITEM_RECORDED, "*");
    for (size_t i = 0; request->observes && i < request->count; i++)
        if (kind_is_rule(request->directives[i].kind))
            request->directives[i].flags |= RULE_OBSERVED;
    if (request->observes && !request->outer)
        request_add_own(request, ITEM_OBSERVE, "");

    const char *folder = request->trace_folder, *home = getenv("HOME");
    if (!folder && request_reports(request) && (!home || home[0] != '/'))
        fail("HOME is not set, and a report needs records; name a folder that all hosts share with "
             "--trace");
    if (!folder && !request_reports(request))
        return;
    request->run_folder =
        format("%s/%s", folder ? folder : format("%s" OWN_FOLDER, home), name_for_run());
    if (strlen(request->run_folder) > MAX_TRACE_FOLDER_SIZE)
        fail("--trace: the folder's path is too long");
    request_add_own(request, ITEM_TRACE_FOLDER, request->run_folder);
    request_add_own(request, ITEM_TRACE_KEY, unique_word());
}

void tracing_leave_outer(const struct request *request, const struct view *outer)
{
    bool is_own;
    uint64_t node = outer->plan.trace_folder ? parent_node(&outer->plan, "", environ, &is_own) : 0;
    unsetenv(PARENT_VARIABLE);
    if (!node)
        return;
    struct record_head head = trace_head(&outer->plan, RECORD_AMEND, node, 0, "envprop-run");
    struct record record = record_begin(shared_arena(), outer, &head);
    record_put(&record, TAG_END, span_of(format("traced in %s", request->run_folder)));
    trace_write(&outer->plan, record_end(&record));
}
