#include "run/report.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/parent.h"
#include "plan/secrets.h"
#include "request/secrets.h"
#include "trace/load.h"
#include "trace/report.h"

#define HIDDEN_WORD "'(hidden)'"

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

/* With the name of the shell's variable in place of each secret. Else it is HIDDEN_WORD. */
static const char *without_secrets(const struct plan *plan, const char *word)
{
    const struct plan *guesses =
        &(struct plan){0}; /* the plan takes a copy's whole value for secret */
    for (char **entry = environ; *entry; entry++) {
        const char *value = entry_value(*entry), *at = *value ? strstr(word, value) : NULL;
        if (!at || !is_identifier(entry_name(*entry)) || !is_secret(plan, *entry))
            continue;
        const char *before = copy_span((struct span){word, (size_t)(at - word)}),
                   *after = at + strlen(value);
        bool is_value = !*after && (at == word || at == entry_value(word));
        if (is_value || is_worth_copying(plan, *entry))
            return format("%s\"$%s\"%s",
                          !*before   ? ""
                          : is_value ? typed_word(before)
                                     : without_secrets(guesses, before),
                          name_of_entry(*entry), *after ? without_secrets(plan, after) : "");
    }
    return is_secret(plan, word) ? HIDDEN_WORD : typed_word(word);
}

static const char *call_text(const struct request *request, char *const words[])
{
    struct plan plan = request_as_plan(request);
    struct words spelled = {0};
    for (; *words; words++) {
        /* The words of a --wrap and of sh -c may hold one each. */
        struct words parts = words_split(*words, " \t\n'\"");
        const char *text = without_secrets(&plan, *words);
        for (size_t i = 0; i < parts.count; i++)
            text = is_secret(&plan, parts.at[i]) && *entry_value(parts.at[i]) != '$' &&
                           strstr(text, parts.at[i])
                       ? HIDDEN_WORD
                       : text;
        words_add(&spelled, text);
    }
    return words_join(&spelled, " ");
}

static const char *later_call(const struct questions *questions)
{
    struct words words = {0};
    for (size_t i = 0; i < questions->why.count; i++)
        WORDS_ADD(&words, "--why", typed_word(questions->why.at[i]));
    WORDS_ADD(&words, questions->diffs ? "--diff" : NULL);
    WORDS_ADD(&words, questions->checks ? "--check" : NULL);
    return words_join(&words, " ");
}

static bool has_users_rules(const struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        if (kind_is_rule(it->kind) && !it->is_hidden && !text_equal(it->origin.where, BUILT_IN) &&
            !text_equal(it->origin.where, INHERITED))
            return true;
    }
    return false;
}

/* Returns false if the check has failed. */
static bool tell(const struct request *request, char *const command[], bool has_failed)
{
    struct questions questions = {
        request->why, request->diffs, request->checks,
        .call = {call_text(request, words_vector(&request->typed_options)),
                 call_text(request, command)}};
    for (size_t i = 0; i < request->count; i++)
        questions.is_verbose |= request->directives[i].kind == ITEM_VERBOSE;
    struct words folders = {0};
    words_add(&folders, request->run_folder);
    struct trace trace;
    if (!trace_load(&trace, &folders)) {
        notice("%s: nothing could be recorded in %s", later_call(&questions), request->run_folder);
        return !request->checks;
    }
    if (request->observes && request->why.count && has_users_rules(request))
        notice(
            "--why alone only observes, so no rule was applied; with --check or --diff they are");
    bool is_queued = trace_awaits_queued_job(&trace, has_failed);
    struct report report = {0};
    if (!is_queued || trace_has_ranks(&trace)) {
        report = report_make(&trace, questions);
        print_report(stderr, &trace, &report);
    }
    if (is_queued) {
        notice("a job is queued. Once it has run:  envprop-trace %s %s", later_call(&questions),
               typed_word(request->run_folder));
    } else if (!request->trace_folder) {
        nftw(request->run_folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
        rmdir(format("%s/.envprop", getenv("HOME")));
    }
    return !report.check.faults.count;
}

void stay_for_report(const struct request *request, char *const command[])
{
    int status;
    if (!stay_as_parent(&status))
        return;
    if (!tell(request, command, status != 0) && !status)
        exit(1);
    end_as_child(status);
}
