#include "helper/bridges/condor/append.h"

#include "base/names.h"
#include "common/memory.h"
#include "helper/bridges/condor/dry_run.h"

/* No one statement suits every submit file, so each is tried until a dry run shows it to work. */
static const char *const getenv_spellings[] = {NULL, "getenv", "get_env"};
static const struct {
    const char *statement, *entry, *separator;
} environments[] = {
    {NULL, NULL, NULL},
    {"environment2=\"$SUBSTR(environment,1,-1) %s\"", "%s='$ENV(%s)'", " "},
    {"environment2=\"$SUBSTR(env,1,-1) %s\"", "%s='$ENV(%s)'", " "},
    {"environment=$(environment);%s", "%s=$ENV(%s)", ";"},
    {"env=$(env);%s", "%s=$ENV(%s)", ";"},
};

/* What each job has beside ours, with repeats left out. */
static const char *others_in(const struct ads *ads, const struct words *entries,
                             const struct words *ignored)
{
    struct words all = {0};
    for (size_t i = 0; i < ads->environment_count; i++) {
        struct words others = {0};
        for (char *const *it = words_vector(&ads->environments[i]); *it; it++)
            if (!name_is_reserved(entry_name(*it)) && !env_get(entries, name_of_entry(*it)) &&
                !env_get(ignored, name_of_entry(*it)))
                words_add(&others, *it);
        words_sort(&others);
        const char *text = words_join(&others, "\n");
        if (!all.count || !text_equal(all.at[all.count - 1], text))
            words_add(&all, text);
    }
    return words_join(&all, "\n\n");
}

static bool each_job_has(const struct ads *ads, const struct words *entries)
{
    for (size_t i = 0; i < ads->environment_count; i++)
        for (size_t j = 0; j < entries->count; j++)
            if (!words_have(&ads->environments[i], entries->at[j]))
                return false;
    return true;
}

static struct words options_for(const struct words *entries, const char *getenv, size_t way)
{
    struct words options = {0}, names = {0}, macros = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const char *name = name_of_entry(entries->at[i]);
        words_add(&names, name);
        if (way)
            words_add(&macros,
                      format(environments[way].entry, name,
                             text_equal(name, PRELOAD_VARIABLE) ? WANTED_PRELOAD_VARIABLE : name));
    }
    if (getenv)
        WORDS_ADD(&options, "-append",
                  format("%s=$(%s) %s", getenv, getenv, words_join(&names, " ")));
    if (way)
        WORDS_ADD(
            &options, "-append",
            format(environments[way].statement, words_join(&macros, environments[way].separator)),
            "-append", "allow_environment_v1=true");
    return options;
}

bool append_for_entries(const struct ads *plain, const struct words *env,
                        const struct words *entries, const struct words *ignored,
                        struct words *options)
{
    const char *others = others_in(plain, entries, ignored);
    for (size_t way = 0; way < COUNT_OF(environments); way++) {
        for (size_t i = 0; i < (way ? 1 : COUNT_OF(getenv_spellings)); i++) {
            *options = options_for(entries, getenv_spellings[i], way);
            struct ads ads = probe(env, options);
            if (ads.job_count == plain->job_count && each_job_has(&ads, entries) &&
                text_equal(others_in(&ads, entries, ignored), others))
                return true;
        }
    }
    return false;
}

void append_for_file(const struct ads *plain, const struct words *env, const char *path,
                     struct words *options)
{
    const char *before = ads_attribute(plain, "TransferInput");
    const char *wanted = format("%s%s%s", before, *before ? "," : "", path);
    for (const char *const *key = SET("transfer_input_files", "TransferInputFiles"); *key; key++) {
        struct words more = words_from(words_vector(options));
        WORDS_ADD(&more, "-append", format("%s=$(%s),$ENV(" PRIVATE_VARIABLE ")", *key, *key));
        struct ads ads = probe(env, &more);
        if (ads.job_count == plain->job_count &&
            text_equal(ads_attribute(&ads, "TransferInput"), wanted)) {
            *options = more;
            return;
        }
    }
}
