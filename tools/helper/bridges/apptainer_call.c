#include "helper/bridges/apptainer_call.h"

#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/driver.h"
#include "helper/bridges/scanner.h"

#define MAX_ENV_FILE_SIZE ((size_t)1 << 20)

/* Those that matter here, and the commonest. The program is asked about the others. */
static const struct syntax syntax = {
    SET("bind", "cwd", "env", "env-file", "home", "no-mount", "overlay", "pwd", "workdir"),
    SET("cleanenv", "compat", "contain", "containall", "no-eval", "no-home", "nv", "oci", "rocm",
        "writable"),
    "BHoSWs", .letters_with_attached_value = ""};

static struct question question;

static enum option_form ask(const char *option)
{
    question.argv.count = 2;
    words_add(&question.argv, option);
    return form_by_asking(&question);
}

static void note_assignments(struct container_call *call, const char *text, const char *separators)
{
    struct words items = words_split(text, separators);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = trimmed(span_of(items.at[i])), *exported = text_after(item, "export ");
        words_add(&call->assigned, exported ? exported : item + (item[0] == '"'));
    }
}

static void note_option(struct container_call *call, const char *option)
{
    struct span name = entry_name(option);
    if (span_is(name, "env"))
        note_assignments(call, entry_value(option), ",");
    struct words files = words_split(span_is(name, "env-file") ? entry_value(option) : NULL, ",");
    for (size_t i = 0; i < files.count; i++)
        note_assignments(call, peek_file(files.at[i], MAX_ENV_FILE_SIZE).at, "\n");
    bool is_on = !IS_ANY(span_of(entry_value(option)), "0", "[fF]", "false", "False", "FALSE");
    call->cleans |= is_on && IS_ANY(name, "cleanenv", "e", "containall", "C", "compat");
    call->is_oci |= is_on && span_is(name, "oci");
    if (IS_ANY(name, "writable", "w")) /* there a missing mount point is fatal */
        call->can_bind = !is_on;
}

/* An option may come from a variable too. */
static void note_variables(struct container_call *call, const struct words *env)
{
    static const char *const names[][2] = {
        {"ENV_FILE", "env-file"}, {"WRITABLE", "writable"},     {"OCI", "oci"},
        {"CLEANENV", "cleanenv"}, {"CONTAINALL", "containall"}, {"COMPAT", "compat"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = env_get(env, format("APPTAINER_%s", names[i][0]));
        value = value ? value : env_get(env, format("SINGULARITY_%s", names[i][0]));
        if (value && *value)
            note_option(call, format("%s=%s", names[i][1], value));
    }
}

struct container_call container_call_read(const struct hop *hop)
{
    const struct words *argv = &hop->argv;
    struct container_call call = {.can_bind = true};
    size_t next = 1;
    while (next < argv->count && argv->at[next][0] == '-')
        next += 1 + (size_t)IS_ANY(span_of(argv->at[next]), "-c", "--config");
    if (next >= argv->count || !IS_ANY(span_of(argv->at[next]), "exec", "run", "shell", "test"))
        return call;

    call.action = next++;
    question = (struct question){hop->path, .env = env_without_chain(&hop->env)};
    WORDS_ADD(&question.argv, argv->at[0], argv->at[call.action]);
    struct options options = {.ask = ask};
    while (next < argv->count && argv->at[next][0] == '-' && !options.unknown)
        next += scan_option(&syntax, argv->at + next, &options);
    note_variables(&call, &hop->env);
    for (size_t i = 0; i < options.found.count; i++)
        note_option(&call, options.found.at[i]);
    call.image = next < argv->count && !options.unknown ? next : 0;
    call.can_bind &= !call.image || !text_after(argv->at[call.image], "instance://");
    return call;
}
