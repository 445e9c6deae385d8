#include "helper/step/fill.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/search.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/template.h"
#include "helper/step/root.h"
#include "plan/ranks.h"
#include "plan/secrets.h"

struct source {
    struct hop *hop;
    const struct edit *edit;
    struct root root;
    bool lacks_variable, has_read_secret;
};

static const char *variable_value(struct source *source, const char *name)
{
    int32_t index = view_find(source->edit->view, span_of(name));
    const char *entry = index < 0 ? NULL : source->edit->entries[index];
    const char *value = index < 0 ? envp_value(source->edit->envp, name)
                        : entry   ? entry_value(entry)
                                  : NULL;
    source->lacks_variable |= !value;
    source->has_read_secret |=
        value && is_secret(&source->hop->view.plan, format("%s=%s", name, value));
    return value;
}

static const char *rank_value(struct source *source, const char *name)
{
    const struct plan *plan = &source->hop->view.plan;
    struct identity identity = source->hop->decision.next.identity;
    if (text_equal(name, "launch"))
        return log_fact(&source->hop->log, LOG_LAUNCH);
    if (text_after(name, "root_")) {
        source->root = root_find(source->hop);
        return text_equal(name, "root_host") ? source->root.host : source->root.port;
    }

    if (text_equal(name, "rank_env"))
        return family_variables(plan, identity.family).rank;
    if (text_equal(name, "size_env"))
        return family_variables(plan, identity.family).size;
    int32_t number = text_equal(name, "rank")         ? identity.rank
                     : text_equal(name, "size")       ? identity.size
                     : text_equal(name, "local_rank") ? identity.local_rank
                                                      : identity.local_size;
    return number < 0 ? NULL : format("%d", number);
}

static const char *look_up(const char *name, void *context)
{
    struct source *source = context;
    const struct plan *plan = &source->hop->view.plan;
    const char *job = log_fact(&source->hop->log, LOG_JOB);
    if (placeholder_is_about_rank(name))
        return source->hop->decision.next.role == ROLE_RANK ? rank_value(source, name) : NULL;
    if (text_equal(name, "pid"))
        return format("%d", source->hop->pid);
    if (text_equal(name, "job"))
        return job ? job : plan->run_id;
    if (text_equal(name, "host")) {
        char *host = allocate(HOST_NAME_SIZE);
        short_host_name(host);
        return host;
    }
    return variable_value(source, text_after(name, "env."));
}

const char *values_fill(struct hop *hop, const struct edit *edit, struct rule *rule,
                        const char *template)
{
    struct source source = {hop, .edit = edit};
    struct filled filled = template_fill(template, look_up, &source);
    if (source.has_read_secret)
        hop_note_secret(hop, rule);
    /* Rank 0 speaks for all, but it cannot know that others have waited for it in vain. */
    struct identity identity = hop->decision.next.identity;
    bool speaks = identity.rank <= 0 || (source.root.has_waited && identity.local_rank <= 0);
    if (!filled.fault && source.root.has_waited && speaks)
        notice("warning: %s", source.root.cause);
    if (!filled.fault)
        return filled.text;
    const char *cause = source.root.cause ? source.root.cause : filled.fault;
    if (source.lacks_variable && rule->scope == SCOPE_HOST && hop->decision.next.role != ROLE_RANK)
        return NULL;
    if (!(rule->flags & RULE_OPTIONAL) || !filled.lacks_value)
        stop_rank(hop, rule, source.root.cause ? format("%s: %s", filled.fault, cause) : cause);
    if (speaks)
        words_add(&hop->left_names, name_of_entry(rule->text));
    if (speaks && !words_have(&hop->left_causes, cause))
        words_add(&hop->left_causes, cause);
    return NULL;
}

void values_tell_of_missing(struct hop *hop)
{
    if (hop->left_names.count)
        notice("%s %s, since %s", words_join(&hop->left_names, ", "),
               hop->left_names.count > 1 ? "are left as they are" : "is left as it is",
               words_join(&hop->left_causes, "; and "));
    hop->left_names = hop->left_causes = (struct words){0};
}

/* It is a helper of the rank, so it loads neither envprop nor a --preload. */
static struct words environment_for_probe(const struct hop *hop, char *const envp[])
{
    struct words env = words_from(envp_without_chain(shared_arena(), envp));
    const char *value = env_get(&env, PRELOAD_VARIABLE),
               *preload = value ? format(PRELOAD_VARIABLE "=%s", value) : NULL;
    FOR_EACH_RULE(it, &hop->view.plan)
        if (it->flags & RULE_PRELOAD && it->applied)
            preload = list_remove(shared_arena(), preload, it->applied);
    env_set(&env, PRELOAD_VARIABLE, preload ? entry_value(preload) : NULL);
    return env;
}

static const char *fault_of(const struct question *question, const char *output, size_t room)
{
    if (question->status < 0)
        return "cannot be run";
    if (question->size > room)
        return "printed more than a variable can hold";
    if (WIFSIGNALED(question->status))
        return format("was ended by signal %d", WTERMSIG(question->status));
    if (question->status)
        return format("failed with status %d", WEXITSTATUS(question->status));
    return strlen(output) == question->size ? NULL : "printed a NUL, which no variable can hold";
}

static bool holds_secret(const struct plan *plan, const char *value, const struct words *env)
{
    for (char *const *it = words_vector(env); *it; it++) {
        const char *known = entry_value(*it);
        if ((strlen(known) >= MIN_COPIED_SIZE ? strstr(value, known) != NULL
                                              : *known && text_equal(value, known)) &&
            is_secret(plan, *it))
            return true;
    }
    return false;
}

const char *probe_entry(struct hop *hop, const struct edit *edit, struct rule *rule,
                        const struct words *words)
{
    const char *name = name_of_entry(rule->text), *program = words->count ? words->at[0] : "";
    struct words env = environment_for_probe(hop, edit_finish(edit));
    size_t room = MAX_STRING_SIZE - strlen(name) - 1;
    struct question question = {search_program(shared_arena(), program, env_get(&env, "PATH")),
                                *words, env, .shows_errors = true, .most = room};
    program = rule->flags & RULE_SECRET ? "the command" : program;
    if (!question.program)
        stop_rank(hop, rule, format("%s is not found on this host", program));
    const char *output = answer_to(&question), *fault = fault_of(&question, output, room);
    if (fault)
        stop_rank(hop, rule, format("%s %s", program, fault));
    size_t size = question.size - (question.size && output[question.size - 1] == '\n');
    const char *entry = format("%s=%.*s", name, (int)size, output);
    if (holds_secret(&hop->view.plan, entry_value(entry), &env))
        hop_note_secret(hop, rule);
    return entry;
}
