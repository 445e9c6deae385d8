#include "request/replay.h"

#include <unistd.h>

#include "common/memory.h"
#include "common/packed.h"
#include "request/begin.h"
#include "request/saved.h"

/* The chain that it was saved in may be the one that it runs in, and only a wrapper adds up. */
static bool is_there_already(const struct request *request, const struct plan *plan,
                             const struct rule *rule)
{
    if (text_equal(rule->text, ALWAYS_KEPT) || text_equal(entry_value(rule->text), plan->library))
        return true;
    if (rule->kind == ITEM_WRAP && request->outer)
        FOR_EACH_RULE(it, request->outer)
            if (it->kind == ITEM_WRAP && text_equal(it->text, rule->text))
                return true;
    return false;
}

static const struct directive *selectors_of(const struct plan *plan, const struct rule *rule)
{
    struct directive *first = NULL, *last = NULL;
    FOR_EACH_SELECTOR(it, plan, rule) {
        struct directive *next = allocate(sizeof *next);
        *next = (struct directive){it->kind, .text = it->text, .origin.where = BUILT_IN};
        if (last)
            last->selector = next;
        first = first ? first : next;
        last = next;
    }
    return first;
}

static void add_rules(struct request *request, const struct plan *plan, const char *path)
{
    uint32_t group = UINT32_MAX;
    FOR_EACH_RULE(rule, plan) {
        if (kind_is_selector(rule->kind) || is_there_already(request, plan, rule))
            continue;
        if (rule->group != group)
            request->selector = selectors_of(plan, rule);
        group = rule->group;
        uint8_t flags = rule->flags & (uint8_t) ~(plan->observes ? RULE_OBSERVED : 0);
        request_add(request, (struct directive){rule->kind, flags, rule->text,
                                                .origin = {path, rule->is_from_file ? "/" : NULL}});
    }
}

static void add_setting(struct request *request, char kind, const char *text)
{
    if (text)
        request_add_own(request, kind, text);
}

void run_saved_launch(const char *path, char *const arguments[])
{
    struct words env = words_from(environ);
    undo_shell_changes(&env);
    struct saved saved = saved_read(path);
    struct plan plan;
    if (plan_decode(shared_arena(), saved.plan, &plan) != DECODED_WHOLE)
        fail("%s: its rules come from a newer envprop than the one on this host", path);
    words_add_all(&saved.command, arguments);
    if (!saved.command.count)
        fail("%s was saved without a COMMAND; give one as its arguments", path);
    put_entries(&env, saved.values);
    environ = (char **)words_vector(&env);

    struct request request = request_begin();
    add_rules(&request, &plan, path);
    add_setting(&request, ITEM_RANK_ENV, plan.rank_env);
    add_setting(&request, ITEM_SIZE_ENV, plan.size_env);
    add_setting(&request, ITEM_LOCAL_RANK_ENV, plan.local_rank_env);
    add_setting(&request, ITEM_VERBOSE, plan.verbose ? "" : NULL);
    request.observes = plan.observes;
    request.names_launches = plan.launch_folder;
    request.trace_folder = saved.trace_folder;
    const char *compiled = request_complete(&request);
    request_check_start(&request, words_vector(&saved.command));
    request_start(&request, compiled, words_vector(&saved.command));
}
