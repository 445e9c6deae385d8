#include "helper/step/set_from.h"

#include <string.h>
#include <sys/wait.h>

#include "base/search.h"
#include "common/io.h"
#include "common/memory.h"
#include "plan/secrets.h"

/* It is a helper of the rank, so it loads neither envprop nor a --preload. */
static struct words environment_for_probe(const struct hop *hop, const struct edit *edit)
{
    struct words env = words_from(envp_without_chain(shared_arena(), edit_finish(edit)));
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
    struct words env = environment_for_probe(hop, edit);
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
