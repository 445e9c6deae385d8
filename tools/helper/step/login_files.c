#include "helper/step/login_files.h"

#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "common/shellcode.h"
#include "helper/step/recording.h"
#include "launchers/login.h"
#include "plan/edit.h"

struct words names_unset_by_job(const struct view *view)
{
    const char *seen = view->plan.canary ? view->variables[VARIABLE_SEEN].remembered : NULL;
    struct words names = words_split(seen ? entry_value(seen) : NULL, SEEN_SEPARATOR), unset = {0};
    for (char *const *it = words_vector(&names); *it; it++) {
        int32_t index = view_find(view, span_of(*it));
        if (index < 0 || !view->variables[index].remembered)
            words_add(&unset, *it);
    }
    return unset;
}

const char *seen_with_names(const char *seen, const struct words *entries)
{
    struct span *names = allocate(entries->count * sizeof *names);
    size_t count = 0;
    for (char *const *it = words_vector(entries); *it; it++) {
        struct span name = entry_name(*it);
        if (!name_is_reserved(name) && !name_is_local(name) && !span_is(name, PRELOAD_VARIABLE))
            names[count++] = name;
    }
    return seen_with(shared_arena(), format(SEEN_VARIABLE "=%s", seen ? seen : ""), names, count);
}

#define SAVED_PREFIX "ENVPROP_LOGIN_"

/* A saved entry is NAME=VALUE, a NAME to remove, or a list's NAME=ENTRY after one of these. */
enum {
    SAVED_FIRST = '<',
    SAVED_LAST = '>',
};

/* For what the login files add to the environment. */
enum {
    SPARE_SIZE = 32768
};

/* What bash itself would do. It minds no file's status, and searches no PATH for BASH_ENV. */
#define LOGIN_FILES                                                                                \
    "if [ -e /etc/profile ]; then . /etc/profile || :; fi\n"                                       \
    "if [ -e ~/.bash_profile ]; then . ~/.bash_profile || :\n"                                     \
    "elif [ -e ~/.bash_login ]; then . ~/.bash_login || :\n"                                       \
    "elif [ -e ~/.profile ]; then . ~/.profile || :; fi\n"                                         \
    "eval \"envprop_file=\\\"${BASH_ENV-}\\\"\"\n"                                                 \
    "case $envprop_file in '' | /*) ;; '~/'*) envprop_file=~/${envprop_file#??};;\n"               \
    "*) envprop_file=./$envprop_file;; esac\n"                                                     \
    "if [ -e \"$envprop_file\" ]; then . \"$envprop_file\" || :; fi\n"                             \
    "unset envprop_file\n"

static struct words values_to_save(const struct hop *hop)
{
    const struct view *view = &hop->view;
    struct words saved = names_unset_by_job(view);
    FOR_EACH_VARIABLE(it, view)
        if (it->remembered &&
            variable_is_kept(it, hop->decision.next.role == ROLE_RANK ? REACH_RANK_ELSEWHERE
                                                                      : REACH_JOB))
            words_add(&saved, it->remembered);
    FOR_EACH_RULE(it, &view->plan) {
        if (!rule_adds_to_list(it) || !rule_verdict(&view->plan, it, &hop->decision).holds)
            continue;
        int32_t index = view_find(view, entry_name(it->text));
        if (index != VARIABLE_PRELOAD && !variable_is_kept(&view->variables[index], REACH_JOB))
            words_add(&saved, format("%c%s", it->kind == ITEM_PREPEND ? SAVED_FIRST : SAVED_LAST,
                                     it->applied));
    }
    return saved;
}

/* A descriptor to read code from, which that closes. */
static int pipe_with_code(const char *code)
{
    int number = pipe_with("");
    close(number); /* the next pipe gets the same */
    return pipe_with(format("exec %d<&-\n%s\n", number, code));
}

/* Sourcing the script would break "(return 0) || main", and Lmod's profile sets BASH_ENV. */
static void read_files_ourselves(struct hop *hop, const char *repair)
{
    const char *own = env_get(&hop->env, "BASH_ENV");
    /* An error in an expansion ends all start-up files, and ours with them. A trap outlasts that.
     * Without -T it is silent in a sourced file, so its second turn comes after the login files. */
    const char *late = format("trap %s DEBUG", shell_quoted(format("trap - DEBUG; %s", repair)));
    const char *code =
        format("%s\ncase $- in *T*) ;; *) trap %s DEBUG;; esac\n. /proc/self/fd/%d\n"
               "case ${" SAVED_PREFIX "0+left} in left) %s;; esac; { : \"$0\"; } 2>/dev/null",
               own ? format("BASH_ENV=%s", shell_quoted(own)) : "unset BASH_ENV",
               shell_quoted(late), pipe_with_code(LOGIN_FILES), repair);
    env_put(&hop->env, format(LOGIN_FILE_ENTRY "%d", pipe_with_code(code)));
    words_insert(&hop->argv, 1, "--noprofile");
    words_insert(&hop->argv, 1, "--norc");
}

static bool fit_beside(const struct words *carriers, const struct hop *hop)
{
    const struct words *parts[] = {carriers, &hop->env, &hop->argv};
    size_t size = SPARE_SIZE;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (char *const *it = words_vector(parts[i]); *it; it++)
            size += strlen(*it) + 1 + sizeof *it;
    return size <= (size_t)sysconf(_SC_ARG_MAX);
}

void login_prepare(struct hop *hop)
{
    struct login login = login_of(words_vector(&hop->argv), words_vector(&hop->env));
    struct words saved = values_to_save(hop),
                 carriers = pack_entries(SAVED_PREFIX, &saved, CARRIER_SIZE);
    take_packed(&hop->env, SAVED_PREFIX); /* of a login shell whose files have started this one */
    hop->decision.next.flags |= STATE_LOGIN_IS_SETTLED;
    if (!fit_beside(&carriers, hop)) {
        notice("the login files of %s may change any value: a copy is too large for the kernel",
               hop->name);
        return;
    }
    words_add_all(&hop->env, words_vector(&carriers));
    /* $_ would hold the values. */
    const char *repair =
        format(SH_HUSH "eval \"$(%s " HELPER_AFTER_LOGIN " %s)\"; { : \"$0\"; } 2>/dev/null",
               shell_quoted(hop->view.plan.helper), login.shell);
    if (login.way == LOGIN_BY_BASH_ENV)
        read_files_ourselves(hop, repair);
    else if (login.way == LOGIN_BY_PREFIX)
        hop->argv.at[login.text_place] = format("%s; %s", repair, hop->argv.at[login.text_place]);
    else
        fail("%s is no login shell", hop->name);
}

/* NULL if it is to be removed. */
static const char *wanted_entry(const struct words *env, const char *saved, const char **name)
{
    bool is_of_list = *saved == SAVED_FIRST || *saved == SAVED_LAST;
    *name = name_of_entry(saved + is_of_list);
    if (!is_of_list)
        return text_has(saved, '=') ? saved : NULL;
    const char *value = env_get(env, *name);
    return list_put(shared_arena(), value ? format("%s=%s", *name, value) : NULL, saved + 1,
                    *saved == SAVED_FIRST ? LIST_FRONT : LIST_BACK);
}

const char *login_repair(struct words *env, const char *shell)
{
    struct words before = words_from(words_vector(env)), saved = take_packed(env, SAVED_PREFIX);
    struct words changed = {0}, removed = {0};
    bool has_all = false;
    for (char *const *it = words_vector(&saved); *it; it++) {
        const char *name, *entry = wanted_entry(env, *it, &name);
        has_all |= name_is_canary(span_of(name));
        env_set(env, name, entry ? entry_value(entry) : NULL);
    }
    if (has_all) /* the script may unset what the login files have added */
        env_put(env, seen_with_names(env_get(env, SEEN_VARIABLE), env));
    trace_after_login(env, shell);
    for (char *const *it = words_vector(env); *it; it++)
        if (!words_have(&before, *it))
            words_add(&changed, *it);
    for (char *const *it = words_vector(&before); *it; it++)
        if (!env_get(env, name_of_entry(*it)))
            words_add(&removed, name_of_entry(*it));

    /* So a name that is read-only draws the shell's message, and does not end the shell. */
    const char *mild = text_equal(shell, "zsh") ? "" : "command ";
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (char *const *it = words_vector(&removed); *it; it++)
        if (shells_take(span_of(*it)))
            fprintf(out, "%sunset -v %s\n", mild, *it);
    for (char *const *it = words_vector(&changed); *it; it++)
        if (shells_take(entry_name(*it)))
            fprintf(out, "%sexport %s\n", mild, shell_quoted(*it));
    fprintf(out, "%s" SH_UNHUSH, functions_code(&changed, &removed));
    return writer_close(&writer);
}
