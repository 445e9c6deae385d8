/* The srun bridge: extends each section's export list, and puts the task shim before its command.
 */
#include "base/inspect.h"
#include "base/names.h"
#include "base/search.h"
#include "bridges/bridges.h"
#include "bridges/slurm/export.h"
#include "bridges/slurm/options.h"
#include "bridges/slurm/shim.h"
#include "common/memory.h"
#include "launch/trace.h"

static struct {
    struct launch *launch;
    struct slurm_section *sections;
    size_t count;
    struct export_list *exports; /* of each section */
    const char **obstacles;      /* to each section's shim */
    bool has_shim;
} step;

/* NULL for the default, which in a later section is the one before. */
static const char *read_export(size_t index)
{
    const char *names[] = {format("SLURM_EXPORT_ENV_HET_GROUP_%zu", index), "SRUN_EXPORT_ENV",
                           "SLURM_EXPORT_ENV"};
    const char *source = "--export", *value = slurm_option(&step.sections[index], "export");
    for (size_t i = step.count == 1; !value && i < COUNT_OF(names); i++) {
        source = names[i];
        value = env_get(&step.launch->env, source);
    }
    export_note(source, value);
    return value;
}

static bool any_section_has(const char *option)
{
    for (size_t i = 0; i < step.count; i++)
        if (slurm_option(&step.sections[i], option))
            return true;
    return false;
}

static bool has_job_name(void)
{
    return any_section_has("job-name") || any_section_has("J");
}

/* With a script or a command it is a task like any other. */
static bool reads_commands(const struct words *shell)
{
    for (size_t i = 1; i < shell->count; i++)
        if (IS_ANY(span_of(shell->at[i]), "--rcfile", "--init-file", "[-+][oO]"))
            i++;
        else if (!text_has("-+", shell->at[i][0]))
            return false;
    return shell->count && is_shell(span_of(text_base_name(shell->at[0])));
}

static bool is_interactive_shell(void)
{
    return any_section_has("interactive") ||
           (any_section_has("pty") && reads_commands(&step.sections[0].command));
}

static bool is_in_job(void)
{
    return env_get(&step.launch->env, "SLURM_JOB_ID") || any_section_has("jobid");
}

/* What forbids a task shim for that section, or NULL. */
static const char *obstacle_to_shim(const struct slurm_section *section)
{
    const struct words *env = &step.launch->env;
    if (any_section_has("bcast") || env_get(env, "SLURM_BCAST"))
        return "--bcast"; /* which would copy the task shim */
    if (any_section_has("container"))
        return "--container";
    /* The option that names the step would rename the job. */
    if (!is_in_job() && env_get(env, "SLURM_JOB_NAME") && !has_job_name())
        return "SLURM_JOB_NAME";
    return section->scanned.unknown;
}

static const char *local_program(const struct slurm_section *section)
{
    return search_program(shared_arena(), section->command.at[0],
                          env_get(&step.launch->env, "PATH"));
}

/* Returns what forbids it, or NULL. */
static const char *add_shim(struct slurm_section *section, struct words *extra)
{
    const char *typed = section->command.at[0], *cause = obstacle_to_shim(section);
    bool is_multi_prog = slurm_option(section, "multi-prog");
    const char *copy = is_multi_prog && !cause ? shim_multi_prog(typed) : NULL;
    if (cause || (is_multi_prog && !copy))
        return cause ? cause : "--multi-prog";
    step.has_shim = true;
    if (shim_is_in(&section->command)) /* a site's script named srun has been bridged already */
        return NULL;
    if (!has_job_name()) {
        words_add(&section->options, format("--job-name=%s", text_base_name(typed)));
        /* Inside a job, that option would change this too. */
        env_set(extra, "SLURM_JOB_NAME", env_get(&step.launch->env, "SLURM_JOB_NAME"));
    }
    if (is_multi_prog) {
        section->command.at[0] = copy;
        return NULL;
    }
    if (local_program(section))
        env_set(extra, FOUND_PROGRAM_VARIABLE, local_program(section));
    shim_insert(&section->command);
    return NULL;
}

static bool read_call(struct crossing *crossing)
{
    step.launch = crossing->launch;
    for (size_t next = 1; next <= step.launch->argv.count;) {
        struct slurm_section section = slurm_read_section(SLURM_SRUN, &step.launch->argv, &next);
        if (slurm_starts_nothing(&section)) {
            trace_as_plain_program();
            return false;
        }
        if (slurm_export_is_in_doubt(&section)) {
            notice("srun runs unchanged, and passes on only what its --export does: write %s=VALUE",
                   section.scanned.unknown);
            return false;
        }
        APPEND(step.sections, step.count, section);
    }
    crossing->far_side = is_interactive_shell() ? FAR_SCRIPT : FAR_SAME_ROLE;
    step.exports = allocate(step.count * sizeof *step.exports);
    step.obstacles = allocate(step.count * sizeof *step.obstacles);
    for (size_t i = 0; i < step.count; i++) {
        step.exports[i] = export_parse(read_export(i), true);
        if (step.sections[i].command.count)
            step.obstacles[i] = add_shim(&step.sections[i], &crossing->extra);
    }
    export_read(crossing, &step.exports[0]);
    if (step.count > 1) /* the other sections need what only the first assigns */
        crossing->assigned = (struct words){0};
    return true;
}

static void rewrite(struct crossing *crossing)
{
    struct words entries = export_entries(crossing), argv = {0};
    if (step.has_shim) {
        words_add(&entries, shim_entry(crossing));
        env_put(&step.launch->env, entries.at[entries.count - 1]);
    }
    for (size_t i = 0; i < step.count; i++) {
        struct slurm_section *section = &step.sections[i];
        const char *preload = step.exports[i].preload, *first = step.exports[0].preload;
        if (preload && (!first || !text_equal(preload, first)))
            notice("srun: only the first section's --export can set " PRELOAD_VARIABLE);
        /* Without a shim, arrival serves each task, unless that is static. */
        const char *path = step.obstacles[i] ? local_program(section) : NULL;
        if (path && inspect_binary(path) == BINARY_STATIC)
            notice("because of %s, the static %s gets less: %s", step.obstacles[i],
                   section->command.at[0], without_library(crossing));
        if (!step.exports[i].has_all)
            words_add(&section->options, export_option(&step.exports[i], &entries));
        words_add(&argv, i ? ":" : step.launch->argv.at[0]);
        slurm_spell_section(section, &argv);
    }
    step.launch->argv = argv;
}

const struct bridge srun_bridge = {read_call, export_fate, rewrite, .needs_helper = true};
