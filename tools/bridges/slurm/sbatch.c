/* The sbatch bridge: adds the cargo to whatever decides the batch script's environment. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/search.h"
#include "bridges/slurm/directives.h"
#include "bridges/slurm/export.h"
#include "common/io.h"
#include "common/message.h"
#include "launch/trace.h"

#define MAX_INPUT_SIZE ((size_t)512 << 20) /* the most that Slurm can be set to take */

struct submission {
    struct launch *launch;
    struct slurm_section line;
    struct slurm_section script;
    const char *export;
    struct words packed;
};

static const char *read_script(const struct submission *submission)
{
    const struct words *command = &submission->line.command;
    const char *file = command->count ? command->at[0] : "/dev/stdin";
    if (slurm_option(&submission->line, "wrap"))
        return "";
    if (access(file, R_OK))
        file = search_program(shared_arena(), file, env_get(&submission->launch->env, "PATH"));
    return file ? peek_file(file, MAX_INPUT_SIZE).at : NULL;
}

static const char *effective(const struct submission *submission, const char *option,
                             const char *variable)
{
    const char *value = slurm_option(&submission->line, option);
    value = value || !variable ? value : env_get(&submission->launch->env, variable);
    return value ? value : slurm_option(&submission->script, option);
}

static void note_export(const struct submission *submission, const char *file)
{
    const char *source = slurm_option(&submission->line, "export")            ? "--export"
                         : env_get(&submission->launch->env, "SBATCH_EXPORT") ? "SBATCH_EXPORT"
                                                                              : "#SBATCH --export";
    export_note(source, submission->export);
    if (file)
        trace_note(TAG_OPTION, "--export-file");
}

static bool export_is(const struct submission *submission, const char *keyword)
{
    return submission->export && !strcasecmp(submission->export, keyword);
}

/* Before 23.02.3 it was a variable's name, and so like NONE. */
static bool asks_for_nil(const struct submission *submission)
{
    if (!export_is(submission, "NIL"))
        return false;
    struct words argv = {0}, env = env_without_chain(&submission->launch->env);
    WORDS_ADD(&argv, "sbatch", "--version");
    const char *version = output_of(submission->launch->path, &argv, &env);
    return strverscmp(version + strcspn(version, "0123456789"), "23.02.3") >= 0;
}

/* sbatch clears its own environment when there is a file, so the cargo goes into a copy of that. */
static void extend_file(struct submission *submission, struct payload *payload, const char *file)
{
    struct export_list list = export_parse(submission->export, false);
    bool is_discarded = export_is(submission, "NONE") || asks_for_nil(submission);
    const char *path = text_to_index(file) > STDERR_FILENO ? format("/dev/fd/%s", file) : file;
    struct span given = is_discarded ? span_of("") : peek_file(path, MAX_INPUT_SIZE);
    if (!given.at)
        return; /* sbatch will say what is wrong with it */
    for (const char *at = given.at; *at && at + strlen(at) < given.at + given.size;
         at += strlen(at) + 1)
        if (text_after(at, PRELOAD_VARIABLE "=") && !list.preload)
            list.preload = entry_value(at);
        else if (!text_after(at, PRELOAD_VARIABLE "=") && !text_after(at, "ENVPROP_"))
            words_add(&list.assigned, at);

    struct words entries = export_load(submission->launch, payload, &list, &submission->packed);
    words_add_all(&entries, words_vector(&list.assigned));
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (size_t i = 0; i < entries.count; i++)
        fwrite(entries.at[i], 1, strlen(entries.at[i]) + 1, out);
    const char *bytes = writer_close(&writer);
    words_add(&submission->line.options,
              format("--export-file=%d", memory_file((struct span){bytes, writer.size})));

    struct words some_name = words_split(PLAN_VARIABLE, " ");
    if (!submission->export || (is_discarded && !export_is(submission, "NONE")))
        words_add(&submission->line.options, "--export=ALL");
    else if (!export_is(submission, "ALL"))
        words_add(&submission->line.options, export_option(&list, &some_name));
}

/* A list would switch the login environment on, so all is exported, from very little. */
static void submit_without_environment(struct submission *submission, struct payload *payload)
{
    struct launch *launch = submission->launch;
    struct words env = {0};
    for (size_t i = 0; i < launch->env.count; i++) {
        struct span name = entry_name(launch->env.at[i]);
        bool is_for_sbatch = glob_match_any("SBATCH_* PATH LD_LIBRARY_PATH", name);
        if (is_for_sbatch || glob_match_any("SLURM* _SLURM_SPANK_* " PRELOAD_VARIABLE, name))
            words_add(&env, launch->env.at[i]);
        if (is_for_sbatch && !env_get(&payload->values, copy_span(name)))
            words_add(&submission->packed, copy_span(name));
    }
    words_add_all(&env, words_vector(&payload->values));
    launch->env = env;
    export_load(launch, payload, &(struct export_list){0}, &submission->packed);
    words_add(&submission->line.options, "--export=ALL");
}

static void extend_list(struct submission *submission, struct payload *payload)
{
    struct launch *launch = submission->launch;
    struct export_list list = export_parse(submission->export, false);
    bool is_all = !submission->export || export_is(submission, "ALL"),
         is_nil = asks_for_nil(submission);
    /* sbatch would hand our list to the job's own srun calls, unless this is set. */
    if (!is_all && !env_get(&launch->env, "SLURM_EXPORT_ENV"))
        env_set(&launch->env, "SLURM_EXPORT_ENV", submission->export);
    if (is_nil) {
        submit_without_environment(submission, payload);
        return;
    }
    struct words entries = export_load(launch, payload, &list, &submission->packed);
    if (!is_all && (!list.has_all || list.preload))
        words_add(&submission->line.options, export_option(&list, &entries));
}

void bridge_sbatch(struct launch *launch)
{
    size_t next = 1;
    struct submission submission = {launch,
                                    .line = slurm_read_section(SLURM_SBATCH, &launch->argv, &next)};
    struct words rest = words_from(words_vector(&launch->argv) + (next - 1));
    if (slurm_starts_nothing(&submission.line)) {
        trace_as_plain_program();
        return;
    }
    /* With ":" the script follows the last section, but the first decides its environment. */
    struct submission last = submission;
    while (!last.line.command.count && next < launch->argv.count)
        last.line = slurm_read_section(SLURM_SBATCH, &launch->argv, &next);

    const char *script = last.line.unknown ? NULL : read_script(&last);
    submission.script =
        directives_read(script ? script : "", slurm_option(&submission.line, "ignore-pbs"));
    const char *unknown = last.line.unknown ? last.line.unknown : submission.script.unknown;
    if (unknown)
        notice("sbatch runs unchanged, and passes on only what its --export does: write %s=VALUE",
               unknown);
    launch_leave_for_job(launch);
    if (unknown)
        return;

    submission.export = effective(&submission, "export", "SBATCH_EXPORT");
    struct payload payload = payload_gather(launch);
    const char *file = effective(&submission, "export-file", NULL);
    note_export(&submission, file);
    if (file)
        extend_file(&submission, &payload, file);
    else
        extend_list(&submission, &payload);

    struct words argv = {0};
    words_add(&argv, launch->argv.at[0]);
    slurm_spell_section(&submission.line, &argv);
    words_add_all(&argv, words_vector(&rest));
    launch->argv = argv;
}
