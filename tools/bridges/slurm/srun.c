/* The srun bridge: extends each section's export list, and puts the stand-in before its command. */
#include "base/inspect.h"
#include "base/names.h"
#include "base/search.h"
#include "base/special.h"
#include "bridges/slurm/export.h"
#include "bridges/slurm/options.h"
#include "bridges/slurm/shim.h"
#include "common/message.h"
#include "launch/trace.h"

struct step {
    struct launch *launch;
    struct slurm_section *sections;
    size_t count;
    struct words packed;
    bool has_shim;
};

/* NULL for the default, which in a later section is the one before. */
static const char *effective_export(const struct step *step, size_t index)
{
    const char *names[] = {format("SLURM_EXPORT_ENV_HET_GROUP_%zu", index), "SRUN_EXPORT_ENV",
                           "SLURM_EXPORT_ENV"};
    const char *source = "--export", *value = slurm_option(&step->sections[index], "export");
    for (size_t i = step->count == 1; !value && i < COUNT_OF(names); i++) {
        source = names[i];
        value = env_get(&step->launch->env, source);
    }
    export_note(source, value);
    return value;
}

static bool any_section_has(const struct step *step, const char *option)
{
    for (size_t i = 0; i < step->count; i++)
        if (slurm_option(&step->sections[i], option))
            return true;
    return false;
}

static bool is_interactive_shell(const struct step *step)
{
    const struct words *command = &step->sections[0].command;
    return any_section_has(step, "interactive") ||
           (any_section_has(step, "pty") && command->count &&
            is_shell(span_of(text_base_name(command->at[0]))));
}

static bool is_in_job(const struct step *step)
{
    return env_get(&step->launch->env, "SLURM_JOB_ID") || any_section_has(step, "jobid");
}

/* What forbids a stand-in for that section, or NULL. */
static const char *obstacle_to_shim(const struct step *step, const struct slurm_section *section)
{
    const struct words *env = &step->launch->env;
    if (any_section_has(step, "bcast") || env_get(env, "SLURM_BCAST"))
        return "--bcast"; /* which would copy the stand-in */
    if (any_section_has(step, "container"))
        return "--container";
    /* The option that names the step would rename the job. */
    if (!is_in_job(step) && env_get(env, "SLURM_JOB_NAME") && !any_section_has(step, "job-name"))
        return "SLURM_JOB_NAME";
    return section->unknown;
}

static const char *local_program(const struct step *step, const struct slurm_section *section)
{
    return search_program(shared_arena(), section->command.at[0],
                          env_get(&step->launch->env, "PATH"));
}

/* Without a stand-in, arrival serves each task, unless that is static. */
static void report_lack_of_shim(const struct step *step, const struct slurm_section *section,
                                const char *cause)
{
    const char *path = local_program(step, section);
    if (path && inspect_binary(path) == BINARY_STATIC)
        notice("because of %s, the static %s gets less: %s", cause, section->command.at[0],
               payload_without_library(step->launch, &step->packed));
}

static void keep_name(struct step *step, struct slurm_section *section, const char *typed)
{
    if (any_section_has(step, "job-name"))
        return;
    words_add(&section->options, format("--job-name=%s", text_base_name(typed)));
    /* Inside a job, that option would change this too. */
    const char *job_name = env_get(&step->launch->env, "SLURM_JOB_NAME");
    if (job_name)
        env_set(&step->packed, "SLURM_JOB_NAME", job_name);
}

static void add_shim(struct step *step, struct slurm_section *section)
{
    const char *typed = section->command.at[0], *cause = obstacle_to_shim(step, section);
    bool is_multi_prog = slurm_option(section, "multi-prog");
    const char *copy = is_multi_prog && !cause ? shim_multi_prog(typed) : NULL;
    if (cause || (is_multi_prog && !copy)) {
        report_lack_of_shim(step, section, cause ? cause : "--multi-prog");
        return;
    }
    step->has_shim = true;
    if (shim_is_in(&section->command)) /* a site's script named srun has been bridged already */
        return;
    keep_name(step, section, typed);
    if (is_multi_prog) {
        section->command.at[0] = copy;
        return;
    }
    if (local_program(step, section))
        env_set(&step->packed, FOUND_PROGRAM_VARIABLE, local_program(step, section));
    shim_insert(&section->command);
}

static void extend_exports(struct step *step, struct payload *payload)
{
    struct launch *launch = step->launch;
    struct export_list first = export_parse(effective_export(step, 0), true);
    const char *script = shim_entry(launch, &(struct words){0});
    struct words entries = export_load(launch, payload, &first, &step->packed);
    if (step->has_shim) {
        env_put(&launch->env, script);
        words_add(&entries, script);
    }
    for (size_t i = 0; i < step->count; i++) {
        struct export_list list = export_parse(effective_export(step, i), true);
        if (list.preload && (!first.preload || !text_equal(list.preload, first.preload)))
            notice("srun: only the first section's --export can set " PRELOAD_VARIABLE);
        if (!list.has_all)
            words_add(&step->sections[i].options, export_option(&list, &entries));
    }
}

void bridge_srun(struct launch *launch)
{
    struct step step = {.launch = launch};
    for (size_t next = 1; next <= launch->argv.count;) {
        struct slurm_section section = slurm_read_section(SLURM_SRUN, &launch->argv, &next);
        if (slurm_starts_nothing(&section)) {
            trace_as_plain_program();
            return;
        }
        if (slurm_export_is_in_doubt(&section)) {
            notice("srun runs unchanged, and passes on only what its --export does: write %s=VALUE",
                   section.unknown);
            return;
        }
        APPEND(step.sections, step.count, section);
    }
    if (!step.count)
        return;

    if (is_interactive_shell(&step))
        launch_leave_for_job(launch);
    struct payload payload = payload_gather(launch);
    for (size_t i = 0; i < step.count; i++)
        if (step.sections[i].command.count)
            add_shim(&step, &step.sections[i]);
    extend_exports(&step, &payload);

    struct words argv = {0};
    for (size_t i = 0; i < step.count; i++) {
        words_add(&argv, i ? ":" : launch->argv.at[0]);
        slurm_spell_section(&step.sections[i], &argv);
    }
    launch->argv = argv;
}
