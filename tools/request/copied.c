#include "request/copied.h"

#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "plan/secrets.h"
#include "plan/view.h"

struct plan request_as_plan(const struct request *request)
{
    struct plan plan = {.rules = allocate(request->count * sizeof(struct rule))};
    for (const struct directive *it = request->directives; plan.count < request->count; it++)
        plan.rules[plan.count++] = (struct rule){it->text, .kind = it->kind, .flags = it->flags,
                                                 .is_glob = item_is_glob(it->kind, it->text)};
    return plan;
}

/* known has what counts in any text, and then what counts in a path. */
static bool holds_any(const char *text, const struct words known[2])
{
    const struct words *secrets = &known[*text == '/'];
    for (size_t i = 0; i < secrets->count; i++)
        if (strstr(text, secrets->at[i]))
            return true;
    return false;
}

static bool is_concerned(const struct plan *plan, const char *entry)
{
    FOR_EACH_RULE(it, plan)
        if (rule_keeps(it, entry_name(entry)) ||
            (rule_names_variable(it) && entry_has_name(it->text, entry_name(entry))))
            return true;
    return false;
}

static void add_value(struct words *secrets, const struct plan *plan, const char *entry,
                      bool in_paths)
{
    if (is_worth_copying(plan, entry, in_paths))
        words_add(secrets, entry_value(entry));
}

struct words known_secrets(const struct plan *plan, bool in_paths)
{
    struct plan guesses = {.rules = plan->rules};
    struct words secrets = {0};
    for (char **entry = environ; *entry; entry++)
        add_value(&secrets, plan, *entry, in_paths);
    FOR_EACH_RULE(it, plan) /* a file's values are not secret merely for being in it */
        if (rule_names_variable(it))
            add_value(&secrets, it->flags & RULE_SECRET ? &guesses : plan, it->text, in_paths);
    return secrets;
}

void note_copied_secrets(struct request *request)
{
    struct plan plan = request_as_plan(request);
    const struct words secrets[] = {known_secrets(&plan, false), known_secrets(&plan, true)};

    for (struct directive *it = request->directives; it < request->directives + plan.count; it++)
        if (kind_is_rule(it->kind) &&
            holds_any(kind_acts_on_process(it->kind) ? it->text : entry_value(it->text), secrets))
            it->flags |= RULE_SECRET;
    for (char **entry = environ; *entry; entry++) {
        if (secrecy_of(&plan, *entry, false) == SECRET_WHOLLY || !is_concerned(&plan, *entry) ||
            !holds_any(entry_value(*entry), secrets))
            continue;
        /* First, so that --public overrules it. */
        request_add_own(request, ITEM_SECRET, name_of_entry(*entry));
        struct directive added = request->directives[request->count - 1];
        memmove(request->directives + 1, request->directives, (request->count - 1) * sizeof added);
        request->directives[0] = added;
    }
}
