#include "helper/bridges/podman_call.h"

#include <string.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/unicode.h"
#include "helper/bridges/driver.h"

static struct podman_call call;

/* With the call's own options for podman itself, which may choose the store. */
static struct question question_with(const char *verb)
{
    const struct hop *hop = call.hop;
    struct question question = {hop->path, .env = env_without_chain(&hop->env)};
    for (size_t i = 0; i < call.verb; i++)
        if (i + 1 < call.verb || !text_equal(hop->argv.at[i], "container"))
            words_add(&question.argv, hop->argv.at[i]);
    words_add(&question.argv, verb);
    return question;
}

/* Its help leaves out old spellings such as --net. */
static enum option_form ask(const char *option)
{
    struct question question = question_with(call.hop->argv.at[call.verb]);
    words_add(&question.argv, option);
    return form_by_asking(&question);
}

struct podman_call podman_call_read(const struct hop *hop, size_t verb)
{
    call = (struct podman_call){hop, verb, .options.ask = ask};
    struct question question = question_with(hop->argv.at[verb]);
    words_add(&question.argv, "--help");
    question.shows_errors = true; /* some warnings come only with a user's first call */
    struct syntax syntax = syntax_from_help(answer_to(&question));
    call.end_of_options = scan_options(&syntax, &hop->argv, verb + 1, &call.options);
    call.image = operand_at(&hop->argv, call.end_of_options);
    return call;
}

static bool is_on(const char *name)
{
    const char *value = option_value(&call.options, name);
    return value && !IS_ANY(span_of(value), "0", "[fF]*");
}

const char *podman_obstacle(const struct podman_call *read)
{
    const struct hop *hop = read->hop;
    bool is_remote =
        env_get(&hop->env, "CONTAINER_HOST") || env_get(&hop->env, "CONTAINER_CONNECTION");
    for (size_t i = 1; i < read->verb; i++)
        is_remote |= IS_ANY(span_of(hop->argv.at[i]), "-[rc]*", "--remote*", "--url*", "--conn*");
    const char *enforces = read_file("/sys/fs/selinux/enforce", 8).at;
    if (text_equal(hop->argv.at[read->verb], "exec"))
        return "nothing can be mounted into a running container";
    if (is_remote)
        return "nothing can be mounted into another host's container";
    if (enforces && *enforces == '1' && !is_on("privileged") &&
        !words_have(&read->options.found, "security-opt=label=disable"))
        return "SELinux keeps envprop's files from a container without --security-opt "
               "label=disable";
    return NULL;
}

/* The entry point and the command, a line each. NULL if the image is not here. */
static const char *inspect(const char *image)
{
    struct question question = question_with("image");
    WORDS_ADD(&question.argv, "inspect", "--format",
              "{{json .Config.Entrypoint}}\n{{json .Config.Cmd}}", image);
    const char *answer = answer_to(&question);
    return question.status ? NULL : answer;
}

/* As the call itself would next. Returns the image's id, or NULL. */
static const char *pull(const char *image)
{
    struct question question = question_with("pull");
    for (char *const *it = words_vector(&call.options.found); *it; it++)
        if (IS_ANY(entry_name(*it), "arch", "os", "variant", "platform", "authfile", "cert-dir",
                   "creds", "decryption-key", "tls-verify", "quiet", "q", "retry*"))
            words_add(&question.argv, text_equal(*it, "q") ? "-q"
                                      : *entry_value(*it)  ? format("--%s", *it)
                                                           : format("--%s", name_of_entry(*it)));
    words_add(&question.argv, image);
    question.shows_errors = true;
    const char *answer = answer_to(&question);
    return question.status ? NULL : first_line(answer);
}

static const char *configuration_of(const char *image)
{
    if (is_on("rootfs"))
        return "null\nnull";
    const char *policy = option_value(&call.options, "pull");
    bool renews = policy && IS_ANY(span_of(policy), "always", "newer");
    const char *found = renews ? NULL : inspect(image), *id = NULL;
    if (!found && !(policy && text_equal(policy, "never")))
        id = pull(image);
    return id ? inspect(id) : renews ? inspect(image) : found;
}

/* What stands between a JSON list's brackets; else the text itself as a string. */
static void add_inside(struct words *items, const char *text)
{
    size_t size = strlen(text = trimmed(span_of(text)));
    if (size < 2 || text[0] != '[' || text[size - 1] != ']')
        text = size ? json_string(text) : "";
    else
        text = trimmed((struct span){text + 1, size - 2});
    if (*text && !text_equal(text, "\"\""))
        words_add(items, text);
}

const char *podman_entrypoint(const struct podman_call *read, const struct words *first)
{
    const struct words *argv = &read->hop->argv;
    const char *typed = option_value(&read->options, "entrypoint");
    bool has_arguments = read->image + 1 < argv->count;
    struct words items = {0};
    for (size_t i = 0; i < first->count; i++)
        words_add(&items, json_string(first->at[i]));
    if (typed) { /* which also takes the image's command away */
        add_inside(&items, typed);
    } else {
        struct words lines = words_split(configuration_of(argv->at[read->image]), "\n");
        if (lines.count < 2)
            return NULL;
        for (size_t i = 0; i < (has_arguments ? 1 : 2); i++)
            add_inside(&items, text_equal(lines.at[i], "null") ? "" : lines.at[i]);
    }
    return has_arguments || items.count > first->count ? format("[%s]", words_join(&items, ","))
                                                       : NULL;
}
