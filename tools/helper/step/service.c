#include "helper/step/service.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/items.h"
#include "base/proc.h"
#include "base/siphash.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/parent.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "helper/step/recording.h"
#include "helper/step/watcher.h"
#include "plan/ranks.h"
#include "plan/rules.h"

static int to_parent = -1; /* it gets the name of each watcher, in a line */
static int32_t daemon_pid, waiting_parent;

static bool is_service(const struct rule *rule)
{
    return (rule->kind == ITEM_HOST_START || rule->kind == ITEM_HOST_STOP) &&
           !(rule->flags & RULE_OBSERVED);
}

static bool is_new_rank(const struct hop *hop)
{
    return (hop->decision.starts_rank && !hop->decision.resumes_rank) ||
           (hop->is_command && hop->decision.below_rank);
}

/* With --program, every rank delays the stop, since it may start that program later. */
static bool holds_back(const struct hop *hop, const struct rule *stop)
{
    if (stop->scope == SCOPE_PROGRAM && hop->decision.next.role == ROLE_RANK)
        return is_new_rank(hop);
    return rule_verdict(&hop->view.plan, stop, &hop->decision).is_due;
}

/* The watcher waits for this process, and not for its child, so it cannot end before it is asked.
 */
_Noreturn static void end_as_parent(int names, pid_t child, int status)
{
    struct words watchers = words_split(status ? NULL : read_all(names, SIZE_MAX).at, "\n");
    trace_child_end(child, status);
    for (size_t i = watchers.count; i-- > 0;) {
        struct watchers_answer answer = watcher_tell(
            watchers.at[i], (struct notice_to_watcher){getpid(), .has_ended = true}, span_of(""));
        write_all(STDERR_FILENO, answer.output);
        if (answer.fault)
            notice("--host-stop: %s", answer.fault);
    }
    end_as_child(status);
}

void services_prepare(struct hop *hop)
{
    bool stays = false;
    FOR_EACH_RULE(it, &hop->view.plan) {
        daemon_pid = is_service(it) && !daemon_pid ? parent_of(hop->pid) : daemon_pid;
        stays |= is_service(it) && it->kind == ITEM_HOST_STOP && holds_back(hop, it);
    }
    int ends[2];
    if (!stays || to_parent >= 0 ||
        hop->pid != getpid()) /* a debugger would not follow the child */
        return;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        fail("cannot make a pipe: %s", strerror(errno));
    pid_t child = parent_fork();
    trace_fork(child ? child : getpid());
    if (child) {
        /* A launcher sees a rank's end by the descriptors that it has given the rank. */
        close(ends[1]);
        close_descriptors(STDERR_FILENO + 1, ends[0], true);
        int status = parent_wait();
        parent_restore_signals();
        end_as_parent(ends[0], child, status);
    }
    to_parent = ends[1];
    waiting_parent = hop->pid;
    hop->pid = getpid();
}

static bool is_for_one_rank(const struct plan *plan, const struct rule *rule)
{
    bool is_selective = rule->kind == ITEM_SET_FROM ||
                        (rule->flags & RULE_TEMPLATE && template_differs_by_rank(rule->text));
    FOR_EACH_SELECTOR(it, plan, rule)
        is_selective |= it->kind != ITEM_ON && !text_equal(it->text, "all");
    return is_selective;
}

void services_note_devices(struct hop *hop)
{
    bool has_service = false;
    FOR_EACH_RULE(rule, &hop->view.plan)
        has_service |= is_service(rule);
    if (!has_service || hop->decision.launcher->kind != PROGRAM_LAUNCHER)
        return;
    struct words lists = {0};
    for (size_t i = 0; i < hop->env.count; i++)
        if (name_selects_devices(entry_name(hop->env.at[i])))
            words_add(&lists, hop->env.at[i]);
    log_note_entries(&hop->log, LOG_DEVICES, &lists);
}

/* Whether entry may list only this rank's share of the host's GPUs. */
static bool is_ranks_own_devices(const struct hop *hop, const char *entry)
{
    struct identity identity = hop->decision.next.identity;
    if (!name_selects_devices(entry_name(entry)) || identity.family < 0 || identity.local_size == 1)
        return false;
    struct rank_variables ranks = family_variables(&hop->view.plan, identity.family);
    int32_t on_host = text_to_index(env_get(&hop->env, ranks.device_count));
    bool lists_all = on_host == (int32_t)words_split(entry_value(entry), ",").count;
    return ranks.assigns_devices && !lists_all && !log_has_entry(&hop->log, LOG_DEVICES, entry);
}

/* The rank's, less what is this rank's alone. */
static struct words hosts_environment(const struct hop *hop, const struct rule *service,
                                      const struct words *before)
{
    const struct plan *plan = &hop->view.plan;
    struct words env = words_from(words_vector(&hop->env));
    FOR_EACH_RULE(it, plan) {
        bool is_its_own = it->group == service->group && it->kind != ITEM_SET_FROM &&
                          !(it->flags & RULE_TEMPLATE && template_differs_by_rank(it->text));
        if (rule_names_variable(it) && is_for_one_rank(plan, it) && !is_its_own)
            env_set(&env, name_of_entry(it->text), env_get(before, name_of_entry(it->text)));
    }
    for (size_t i = 0; i < before->count; i++)
        if (words_have(&env, before->at[i]) && is_ranks_own_devices(hop, before->at[i]))
            env_set(&env, name_of_entry(before->at[i]), NULL);
    for (const struct launcher *it = launchers; it->kind; it++)
        for (glob_set name = it->ranks ? SET(it->ranks->rank, it->ranks->local_rank) : NULL;
             name && *name; name++)
            env_set(&env, *name, NULL);
    for (glob_set name = SET("PMI_FD", PRELOAD_VARIABLE); *name; name++)
        env_set(&env, *name, NULL);
    return env_without_chain(&env);
}

/* Empty unless the service is due. */
static struct span commands_of(const struct hop *hop, const struct rule *service,
                               const struct outcome *outcome, const struct words *before)
{
    struct words env = hosts_environment(hop, service, before);
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    for (const struct wrap *it = outcome->others; it && it < outcome->others + outcome->other_count;
         it++)
        if (is_service(it->rule) && it->rule->group == service->group)
            items_put(arena, it->rule->kind == ITEM_HOST_START ? WATCHER_START : WATCHER_STOP,
                      wrapper_pack(&it->words));
    for (size_t i = 0; i < env.count && arena->used > start; i++)
        items_put(arena, WATCHER_ENTRY, env.at[i]);
    check_arena();
    return (struct span){arena->base + start, arena->used - start};
}

static const char *watchers_name(const struct hop *hop, const struct rule *service)
{
    char host[HOST_NAME_SIZE];
    full_host_name(host);
    const char *launch =
        hop->decision.next.role == ROLE_RANK ? log_fact(&hop->log, LOG_LAUNCH) : NULL;
    const char *text = format("%s %u %s %s", host, service->group,
                              launch                                 ? launch
                              : hop->decision.next.role == ROLE_RANK ? format("%d", daemon_pid)
                                                                     : hop->view.plan.run_id,
                              service->text);
    return format("envprop-%u-%016" PRIx64, geteuid(), siphash("envprop: service", span_of(text)));
}

static void join(struct hop *hop, const struct rule *service, const struct rule *stop,
                 struct span commands, bool holds)
{
    int32_t size =
        hop->decision.next.role == ROLE_RANK ? hop->decision.next.identity.local_size : 0;
    /* A rank's start does not tell whether a selected program follows. */
    struct notice_to_watcher notice = {!holds           ? 0
                                       : waiting_parent ? waiting_parent
                                                        : hop->pid,
                                       size > 0 && (stop || service->scope != SCOPE_PROGRAM) ? size
                                                                                             : 0,
                                       daemon_pid,
                                       is_new_rank(hop),
                                       commands.size > 0,
                                       stop != NULL,
                                       false};
    if (!commands.size && !holds && !(notice.arrives && notice.local_size))
        return;
    const char *name = watchers_name(hop, service);
    struct watchers_answer answer = watcher_tell(name, notice, commands);
    write_all(STDERR_FILENO, answer.output);
    if (answer.fault)
        stop_rank(hop, service, answer.fault);
    if (holds && to_parent >= 0)
        write_all(to_parent, span_of(format("%s\n", name)));
}

void services_join(struct hop *hop, const struct outcome *outcome, const struct words *before)
{
    const struct plan *plan = &hop->view.plan;
    const struct rule *last = NULL;
    FOR_EACH_RULE(first, plan) {
        if (!is_service(first) || (last && last->group == first->group))
            continue;
        const struct rule *stop = NULL;
        last = first;
        FOR_EACH_RULE(it, plan)
            stop = is_service(it) && it->group == first->group && it->kind == ITEM_HOST_STOP ? it
                                                                                             : stop;
        struct span commands = commands_of(hop, first, outcome, before);
        bool is_below_rank = hop->decision.next.role == ROLE_RANK && !is_new_rank(hop);
        join(hop, first, stop, commands,
             stop && !is_below_rank &&
                 (commands.size || (stop->scope == SCOPE_PROGRAM && is_new_rank(hop))));
    }
}
