/*
 * The Apptainer and Singularity bridge. Being Go, they pass no hook, so everything is arranged
 * here: values as APPTAINERENV_*, and envprop's files and the preloads as mounts.
 */
#include <string.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "bridges/apptainer/options.h"
#include "bridges/driver.h"
#include "common/message.h"
#include "launch/trace.h"
#include "record/tracefile.h"

struct container {
    struct launch *launch;
    struct container_call call;
    struct words env; /* for apptainer itself */
    struct words packed;
};

static void pass(struct container *container, const char *entry)
{
    env_put(&container->env, format("APPTAINERENV_%s", entry));
    /* Apptainer under its old name takes both without a remark if they are equal. */
    const char *old = format("SINGULARITYENV_%s", entry);
    if (text_after(container->launch->name, "singularity") ||
        env_get(&container->env, copy_span(entry_name(old))))
        env_put(&container->env, old);
}

/* What the user has set for the container alone, or NULL. */
static const char *users_value(const struct container *container, const char *name)
{
    const char *value = env_get(&container->launch->env, format("APPTAINERENV_%s", name));
    return value ? value : env_get(&container->launch->env, format("SINGULARITYENV_%s", name));
}

static void pass_value(struct container *container, const char *entry)
{
    struct span name = entry_name(entry);
    if (glob_match_any("APPTAINER* SINGULARITY*", name) ||
        env_get(&container->call.assigned, copy_span(name)))
        return;
    bool is_plain =
        is_identifier(name) && !glob_match_any("HOME PWD UID EUID GID IFS OPTIND PS1", name);
    for (const char *at = entry; *at; at++)
        is_plain &= *at >= ' ' && *at <= '~' && !text_has("$`\\\"", *at);
    if (is_plain)
        pass(container, entry);
    else
        words_add(&container->packed, entry);
}

static void pass_values(struct container *container, const struct payload *payload)
{
    const struct view *view = &container->launch->view;
    for (size_t i = 0; i < payload->values.count; i++)
        if (!users_value(container, copy_span(entry_name(payload->values.at[i]))))
            pass_value(container, payload->values.at[i]);
    for (uint32_t i = VARIABLE_FIXED_COUNT; i < view->count; i++) {
        const char *name = copy_span(variable_name(&view->variables[i]));
        if (view->variables[i].keep == KEEP_BY_NAME && users_value(container, name))
            pass_value(container, format("%s=%s", name, users_value(container, name)));
    }
}

static void add_mount(struct words *mounts, const char *path)
{
    if (path[0] == '/' && !strpbrk(path, ",:") && !access(path, F_OK) && !words_have(mounts, path))
        words_add(mounts, path);
}

/* Single files, since a whole folder could hide one of the image's. */
static const char *mount_option(const struct plan *plan, const char *preload)
{
    struct words mounts = {0}, preloads = words_split(preload, ": ");
    add_mount(&mounts, plan->helper);
    if (plan->trace_folder) {
        trace_write(plan, span_of("")); /* makes the folder on this host */
        add_mount(&mounts, plan->trace_folder);
    }
    for (size_t i = 0; i < preloads.count; i++)
        add_mount(&mounts, preloads.at[i]);
    for (uint32_t i = 0; i < plan->count; i++)
        if (kind_is_rule(plan->rules[i].kind) &&
            text_after(plan->rules[i].text, PRELOAD_VARIABLE "="))
            add_mount(&mounts, entry_value(plan->rules[i].text));
    return format("--bind=%s", words_join(&mounts, ","));
}

static void pass_preload(struct container *container, const struct payload *payload)
{
    /* The loader's own $LIB would be evaluated away; arrival puts such entries back. */
    struct words entries = {0}, wanted = words_split(payload->preload, ": ");
    const char *given = users_value(container, PRELOAD_VARIABLE);
    if (given && *given)
        words_add(&entries, given);
    for (size_t i = 0; i < wanted.count; i++)
        if (!text_has(wanted.at[i], '$'))
            words_add(&entries, wanted.at[i]);
    /* The image may have preloads of its own. */
    const char *images = container->call.evaluates && !given ? "${LD_PRELOAD:+$LD_PRELOAD:}" : "";
    pass(container, format(PRELOAD_VARIABLE "=%s%s", images, words_join(&entries, ":")));
}

/* Arrival is too late for a static program, or one that needs a list's entry to be found or load.
 */
static bool needs_helper_first(const struct container *container, const struct payload *payload)
{
    const struct plan *plan = &container->launch->view.plan;
    bool needs = container->packed.count || payload->prepended.count || payload->appended.count ||
                 env_get(&container->call.assigned, PRELOAD_VARIABLE);
    for (uint32_t i = 0; i < plan->count; i++)
        needs |= rule_is_pending(&plan->rules[i]);
    return needs;
}

static void pass_chain(struct container *container, struct payload *payload)
{
    struct launch *launch = container->launch;
    const struct container_call *call = &container->call;
    struct words own = payload_own_entries(launch, payload, &container->packed);
    for (size_t i = 0; i < own.count; i++)
        pass(container, own.at[i]);
    pass_preload(container, payload);

    bool has_command = text_equal(launch->argv.at[call->action], "exec") && call->image &&
                       call->image + 1 < launch->argv.count;
    if (has_command && needs_helper_first(container, payload)) {
        words_insert(&launch->argv, call->image + 1, HELPER_SEARCH);
        words_insert(&launch->argv, call->image + 1, launch->view.plan.helper);
    } else if (env_get(&call->assigned, PRELOAD_VARIABLE)) {
        notice("%s's own --env sets " PRELOAD_VARIABLE ": %s", launch->name,
               payload_without_library(launch, &container->packed));
    }
    words_insert(&launch->argv, call->action + 1,
                 mount_option(&launch->view.plan, payload->preload));
}

void bridge_apptainer(struct launch *launch)
{
    struct container container = {launch, .call = container_call_read(&launch->argv, &launch->env)};
    if (container.call.cleans)
        trace_note(TAG_OPTION, "--cleanenv");
    if (!container.call.action) {
        trace_as_plain_program();
        trace_note(TAG_END, "left alone");
        launch->env = env_without_chain(&launch->env);
        return;
    }
    struct payload payload = payload_gather(launch);
    if (launch->view.plan.observes && !container.call.cleans) /* Apptainer would forward it */
        payload.preload = env_get(&launch->env, PRELOAD_VARIABLE);
    container.env = env_without_chain(&launch->env);
    pass_values(&container, &payload);
    if (container.call.can_bind)
        pass_chain(&container, &payload);
    else
        notice("envprop cannot be mounted into an instance or a writable container: %s",
               payload_without_library(launch, &container.packed));
    launch->env = container.env;
}
