/* The HTCondor bridge: extends getenv with -append, after reading what the submit file does. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/names.h"
#include "bridges/bridges.h"
#include "bridges/condor/secrets.h"
#include "bridges/condor/submit.h"
#include "common/memory.h"
#include "launch/trace.h"
#include "plan/secrets.h"

static struct submit submit;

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
    return only_excludes || IS_ANY(span_of(upper_case(getenv)), "TRUE", "YES", "T", "1");
}

static bool excludes(struct span name)
{
    struct words items = words_split(words_join(&submit.getenv.queued, " "), ", \t");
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

static bool file_sets(const char *name)
{
    for (size_t i = 0; i < submit.environment.queued.count; i++)
        if (value_in(submit.environment.queued.at[i], name))
            return true;
    return false;
}

static const char *find_doubt(void)
{
    const struct words *values = &submit.getenv.queued;
    for (size_t i = 0; !submit.doubt && i < values->count; i++) {
        if (strstr(values->at[i], "$(") || strstr(values->at[i], "$ENV("))
            return "getenv comes from a macro";
        if (imports_everything(values->at[i]) != imports_everything(values->at[0]))
            return "getenv takes everything for some jobs only";
    }
    bool needs_environment = file_sets(PRELOAD_VARIABLE) || excludes(span_of(PRELOAD_VARIABLE)) ||
                             excludes(span_of(PLAN_VARIABLE));
    if (!submit.doubt && needs_environment && submit.environment.queued.count > 1)
        return "the file keeps " PRELOAD_VARIABLE " from envprop, and differently for its jobs";
    return submit.doubt;
}

/* The environment command beats getenv, so what getenv cannot bring is written into it. */
static const char *extended_environment(const struct words *own)
{
    const char *text = submit.environment.queued.at[0];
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
        } else if (excludes(entry_name(own->at[i]))) {
            words_add(&parts, own->at[i]);
        }
    }
    if (!given && !parts.count)
        return NULL;
    if (*body)
        words_insert(&parts, 0, body);
    return format(is_old_syntax ? "%s=%s" : "%s=\"%s\"",
                  submit.environment.spelling ? submit.environment.spelling : "environment",
                  words_join(&parts, is_old_syntax ? ";" : " "));
}

/* getenv skips some values, ignores case, and yields to what the starter sets. */
static enum fate fate(const char *entry)
{
    struct span name = entry_name(entry);
    if (is_secret(&(struct plan){0}, entry) || file_sets(copy_span(name)))
        return FATE_LEFT;
    bool is_spoilt = strpbrk(entry, ";\n\r") || strstr(entry, "$$") || !*entry_value(entry) ||
                     !is_identifier(name) || name_is_local(name) || excludes(name) ||
                     !text_equal(upper_case(copy_span(name)), copy_span(name));
    return is_spoilt ? FATE_PACKED : FATE_PLAIN;
}

static void append(struct launch *launch, const char *statement)
{
    words_insert(&launch->argv, submit.append_place, statement);
    words_insert(&launch->argv, submit.append_place, "-append");
}

static void extend_getenv(struct launch *launch, const struct words *entries)
{
    if (imports_everything(submit.getenv.queued.at[0]))
        return;
    struct words names = {0};
    for (size_t i = 0; i < entries->count; i++)
        words_add(&names, name_of_entry(entries->at[i]));
    const char *key = submit.getenv.spelling ? submit.getenv.spelling : "getenv";
    append(launch, format("%s=$(%s) %s", key, key, words_join(&names, " ")));
}

static bool read_call(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    submit = submit_read(&launch->argv);
    const char *doubt = submit.submits_nothing ? NULL : find_doubt();
    crossing->far_side = FAR_NEW_RANK;
    secrets_withhold(launch);
    if (doubt)
        notice("condor_submit runs unchanged, and envprop passes nothing on: %s", doubt);
    if (doubt || submit.submits_nothing) {
        trace_end(END_LEFT_ALONE);
        launch->env = env_without_chain(&launch->env);
        return false;
    }
    secrets_refuse_in_wrappers(&launch->view.plan);
    return true;
}

static void rewrite(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    const char *imported = submit.getenv.queued.at[0];
    if (launch->view.plan.observes && !imports_everything(imported) &&
        !strstr(upper_case(imported), PRELOAD_VARIABLE))
        env_set(&launch->env, PRELOAD_VARIABLE, crossing->preload);
    words_add(&crossing->own,
              format(PRELOAD_VARIABLE "=%s", env_get(&launch->env, PRELOAD_VARIABLE)));
    words_add_all(&crossing->plain, words_vector(&crossing->own));
    extend_getenv(launch, &crossing->plain);
    const char *environment = extended_environment(&crossing->own);
    if (environment)
        append(launch, environment);
}

const struct bridge condor_bridge = {read_call, fate, rewrite, .needs_helper = true};
