/* The HTCondor bridge: extends getenv with -append, after reading what the submit file does. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/special.h"
#include "bridges/condor/secrets.h"
#include "bridges/condor/submit.h"
#include "bridges/driver.h"
#include "common/message.h"
#include "launch/trace.h"

static const char *upper_case(const char *text)
{
    char *copy = format("%s", text);
    for (char *at = copy; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return copy;
}

/* Names added to such a value would narrow it to those names. */
static bool imports_everything(const char *getenv)
{
    struct words items = words_split(getenv, ", \t");
    bool only_excludes = items.count > 0;
    for (size_t i = 0; i < items.count; i++)
        only_excludes &= items.at[i][0] == '!';
    return only_excludes || glob_match_any("TRUE YES T 1", span_of(upper_case(getenv)));
}

static bool excludes(const struct submit *submit, struct span name)
{
    struct words items = words_split(words_join(&submit->getenv.queued, " "), ", \t");
    for (size_t i = 0; i < items.count; i++)
        if (items.at[i][0] == '!' &&
            glob_match(span_of(upper_case(items.at[i] + 1)), span_of(upper_case(copy_span(name)))))
            return true;
    return false;
}

/* Where the value of name begins in an environment command, or NULL. */
static const char *value_in(const char *environment, const char *name)
{
    const char *found = NULL, *wanted = format("%s=", name);
    for (const char *at = environment; (at = strstr(at, wanted)); at++)
        if (at == environment || text_has(environment[0] == '"' ? "\"' \t" : "; \t", at[-1]))
            found = at + strlen(wanted);
    return found;
}

static bool file_sets(const struct submit *submit, const char *name)
{
    for (size_t i = 0; i < submit->environment.queued.count; i++)
        if (value_in(submit->environment.queued.at[i], name))
            return true;
    return false;
}

static const char *find_doubt(const struct submit *submit)
{
    const struct words *values = &submit->getenv.queued;
    for (size_t i = 0; !submit->doubt && i < values->count; i++) {
        if (strstr(values->at[i], "$(") || strstr(values->at[i], "$ENV("))
            return "getenv comes from a macro";
        if (imports_everything(values->at[i]) != imports_everything(values->at[0]))
            return "getenv takes everything for some jobs only";
    }
    bool needs_environment = file_sets(submit, PRELOAD_VARIABLE) ||
                             excludes(submit, span_of(PRELOAD_VARIABLE)) ||
                             excludes(submit, span_of(PLAN_VARIABLE));
    if (!submit->doubt && needs_environment && submit->environment.queued.count > 1)
        return "the file keeps " PRELOAD_VARIABLE " from envprop, and differently for its jobs";
    return submit->doubt;
}

/* The environment command beats getenv, so what getenv cannot bring is written into it. */
static const char *extended_environment(const struct submit *submit, const struct words *own)
{
    const char *text = submit->environment.queued.at[0];
    bool is_old_syntax = *text && *text != '"';
    struct words parts = {0};
    const char *body =
        is_old_syntax || !*text
            ? text
            : copy_span((struct span){text + 1, strlen(text) - 1 - (text[1] != '\0')});
    const char *given = value_in(is_old_syntax ? body : format("\"%s", body), PRELOAD_VARIABLE);
    for (size_t i = 0; i < own->count; i++) {
        if (given && text_after(own->at[i], PRELOAD_VARIABLE "=")) {
            int before = (int)(strlen(body) - strlen(given));
            body = format("%.*s%s:%s", before, body, entry_value(own->at[i]), given);
        } else if (excludes(submit, entry_name(own->at[i]))) {
            words_add(&parts, own->at[i]);
        }
    }
    if (!given && !parts.count)
        return NULL;
    if (*body)
        words_insert(&parts, 0, body);
    return format(is_old_syntax ? "%s=%s" : "%s=\"%s\"",
                  submit->environment.spelling ? submit->environment.spelling : "environment",
                  words_join(&parts, is_old_syntax ? ";" : " "));
}

/* getenv skips some values, ignores case, and yields to what the starter sets. */
static bool getenv_would_spoil(const struct submit *submit, const char *entry)
{
    struct span name = entry_name(entry);
    return strpbrk(entry, ";\n\r") || strstr(entry, "$$") || !*entry_value(entry) ||
           !is_identifier(name) || name_is_local(name) || excludes(submit, name) ||
           !text_equal(upper_case(copy_span(name)), copy_span(name));
}

static void append(struct launch *launch, const struct submit *submit, const char *statement)
{
    words_insert(&launch->argv, submit->append_place, statement);
    words_insert(&launch->argv, submit->append_place, "-append");
}

static void extend_getenv(struct launch *launch, const struct submit *submit,
                          const struct words *entries)
{
    if (imports_everything(submit->getenv.queued.at[0]))
        return;
    struct words names = {0};
    for (size_t i = 0; i < entries->count; i++)
        words_add(&names, copy_span(entry_name(entries->at[i])));
    const char *key = submit->getenv.spelling ? submit->getenv.spelling : "getenv";
    append(launch, submit, format("%s=$(%s) %s", key, key, words_join(&names, " ")));
}

void bridge_condor(struct launch *launch)
{
    struct submit submit = submit_read(&launch->argv);
    const char *doubt = submit.submits_nothing ? NULL : find_doubt(&submit);
    launch_leave_for_job(launch);
    launch->decision.next.flags &= ~(uint32_t)STATE_NOT_A_RANK; /* the job is one */
    launch->decision.next.marks[FAMILY_CONDOR] = 0;
    secrets_withhold(launch);
    if (doubt)
        notice("condor_submit runs unchanged, and envprop passes nothing on: %s", doubt);
    if (doubt || submit.submits_nothing) {
        trace_note(TAG_END, "left alone");
        launch->env = env_without_chain(&launch->env);
        return;
    }

    secrets_refuse_in_wrappers(&launch->view.plan);
    struct payload payload = payload_gather(launch);
    struct words entries = {0}, packed = {0};
    for (size_t i = 0; i < payload.values.count; i++) {
        const char *entry = payload.values.at[i];
        if (!name_looks_secret(entry_name(entry)) &&
            !file_sets(&submit, copy_span(entry_name(entry))))
            words_add(getenv_would_spoil(&submit, entry) ? &packed : &entries, entry);
    }
    if (launch->view.plan.observes && !imports_everything(submit.getenv.queued.at[0]) &&
        !strstr(upper_case(submit.getenv.queued.at[0]), PRELOAD_VARIABLE))
        env_set(&launch->env, PRELOAD_VARIABLE, payload.preload);
    payload.state.flags |= STATE_CROSSED;
    struct words own = payload_own_entries(launch, &payload, &packed);
    launch_take_payload(launch, &payload, &own);
    words_add(&own, format(PRELOAD_VARIABLE "=%s", env_get(&launch->env, PRELOAD_VARIABLE)));
    words_add_all(&entries, words_vector(&own));

    extend_getenv(launch, &submit, &entries);
    const char *environment = extended_environment(&submit, &own);
    if (environment)
        append(launch, &submit, environment);
}
