#include "helper/bridges/condor/dry_run.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/say.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/driver.h"

#define MAX_SUBMIT_FILE_SIZE ((size_t)256 << 20)

#define NO_LIBRARY "/dev/null/envprop-dry-run"

static const struct hop *call;
static struct words arguments; /* less those that would send files */
static struct words queue;     /* the options that name it, as condor_q takes them */
static int input;

static bool abbreviates(const char *word, const char *option, size_t least)
{
    size_t dashes = strspn(word, "-"), size = strcspn(word + dashes, ":");
    return dashes && size >= least && !strncmp(word + dashes, option, size);
}

/* Returns the number of words that it takes up, or 0 if a dry run may have it. */
static size_t read_destination(const char *word, const char *next)
{
    if (abbreviates(word, "spool", 1))
        return 1;
    bool is_pool = abbreviates(word, "pool", 2);
    if (!next || !(is_pool || abbreviates(word, "name", 1) || abbreviates(word, "remote", 1) ||
                   abbreviates(word, "addr", 2)))
        return 0;
    WORDS_ADD(&queue, is_pool ? "-pool" : "-name", next);
    return 2;
}

const char *probe_begin(const struct hop *hop)
{
    call = hop;
    for (size_t i = 1, taken; i < hop->argv.count; i += taken ? taken : 1) {
        const char *word = hop->argv.at[i];
        struct stat status;
        if (abbreviates(word, "help", 1) || abbreviates(word, "version", 4) ||
            abbreviates(word, "capabilities", 3) || abbreviates(word, "dry-run", 2) ||
            abbreviates(word, "dump", 2))
            return "";
        if (abbreviates(word, "interactive", 1))
            return "an interactive job's shell is started by sshd; use envprop-run inside it";
        if (!stat(word, &status) && S_ISFIFO(status.st_mode) &&
            !peek_file(word, MAX_SUBMIT_FILE_SIZE).at)
            return format("%s can be read only once", word);
        if (!(taken = read_destination(word, hop->argv.at[i + 1])))
            words_add(&arguments, word);
    }
    /* Without a file, a dry run wants its input named. Whether it reads that shows in how far it
     * gets. */
    struct words env = env_without_chain(&hop->env);
    struct question question = {hop->path, .env = env, .with_errors = true};
    WORDS_ADD(&question.argv, hop->argv.at[0], "-dry-run", "-");
    words_add_all(&question.argv, words_vector(&arguments));
    question.input = input = memory_file(span_of("\n"));
    if (strstr(answer_to(&question), "No submit filename")) {
        words_insert(&arguments, 0, "-");
        probe(&env, &(struct words){0});
    }
    bool reads_input = lseek(input, 0, SEEK_CUR) > 0;
    close(input);
    input = reads_input ? memory_file(peek_file("/dev/stdin", MAX_SUBMIT_FILE_SIZE)) : 0;
    return NULL;
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        fprintf(out, "%.*s%s", (int)(at - text), text, new);
    fputs(text, out);
    return writer_close(&writer);
}

/* The library would bridge a dry run in its turn, so there a path that leads nowhere stands for it.
 */
struct ads probe(const struct words *env, const struct words *more)
{
    const char *library = call->view.plan.library;
    struct question question = {call->path, .input = input};
    for (char *const *it = words_vector(env); *it; it++)
        words_add(&question.env,
                  IS_ANY(entry_name(*it), "*_PRELOAD") ? replaced(*it, library, NO_LIBRARY) : *it);
    WORDS_ADD(&question.argv, call->argv.at[0], "-dry-run", "-");
    words_add_all(&question.argv, words_vector(&arguments));
    words_add_all(&question.argv, words_vector(more));
    if (input)
        lseek(input, 0, SEEK_SET);
    const char *answer = answer_to(&question);
    return ads_parse(question.status ? "" : replaced(answer, NO_LIBRARY, library));
}

const char *probe_queue_name(void)
{
    char host[HOST_NAME_SIZE];
    short_host_name(host);
    const char *settings = env_get(&call->env, "CONDOR_CONFIG");
    return format("%s %s %s", host, settings ? settings : "", words_join(&queue, " "));
}

const char *probe_queue(void)
{
    const char *program =
        format("%.*scondor_q", (int)(text_base_name(call->path) - call->path), call->path);
    struct question question = {program, .env = env_without_chain(&call->env)};
    words_add(&question.argv, "condor_q");
    words_add_all(&question.argv, words_vector(&queue));
    WORDS_ADD(&question.argv, "-af", "Environment", "Env");
    const char *answer = answer_to(&question);
    return question.status ? NULL : answer;
}
