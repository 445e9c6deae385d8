/* PRRTE's prun starts ranks from daemons that are already running. Of two -x, the first wins. */
#include <stdlib.h>

#include "base/search.h"
#include "common/memory.h"
#include "helper/bridges/passing.h"

/* A rank needs these from its daemon, whoever has put them there. */
#define DAEMONS_OWN "PATH LD_LIBRARY_PATH HOME USER LOGNAME SHELL OMPI_* OPAL_* PMIX_* PRTE_*"

static const char *given_preload;

/* OpenHPC has a script of that name. Asking it might start the user's own program. */
static bool is_prrte(const struct hop *hop)
{
    const char *path = realpath(hop_program(hop), NULL);
    return path && is_runnable(format("%s/prte", folder_of(path)));
}

static bool is_namesake(const struct hop *hop)
{
    return (hop->argv.count < 2 || hop->argv.at[1][0] != '-') && !is_prrte(hop);
}

/* The operands of the call's own -x. What follows a program is that program's, up to a ":". */
static struct words exported_words(const struct hop *hop)
{
    struct words exported = {0};
    bool is_in_command = false;
    for (char *const *it = words_vector(&hop->argv) + 1; *it; it++) {
        if (is_in_command)
            is_in_command = !text_equal(*it, ":");
        else if (text_equal(*it, "-x") && it[1])
            words_add(&exported, *++it);
        else
            is_in_command = search_program(shared_arena(), *it, env_get(&hop->env, "PATH"));
    }
    return exported;
}

static bool read_call(struct crossing *crossing)
{
    const struct hop *hop = crossing->hop;
    if (!is_prrte(hop))
        return false;
    struct words sent = {0}, exported = exported_words(hop);
    words_add(&sent, DAEMONS_OWN);
    for (char *const *it = words_vector(&exported); *it; it++) {
        words_add(&sent, name_of_entry(*it));
        if (text_after(*it, PRELOAD_VARIABLE "="))
            given_preload = entry_value(*it);
        else if (text_has(*it, '='))
            words_add(&crossing->assigned, *it);
    }
    FOR_EACH_VARIABLE(it, &hop->view) {
        if (it->remembered && variable_is_kept(it, REACH_JOB))
            words_add(&sent, name_of_entry(it->name));
        else if (it->is_replaced && !it->remembered) /* the daemons may have it */
            words_add(&crossing->extra, name_of_entry(it->name));
    }
    mark_as_sent(crossing, words_join(&sent, " "));
    return true;
}

static enum fate fate(const char *entry)
{
    struct span name = entry_name(entry);
    return is_identifier(name) && !IS_ANY(name, "PATH", "*LD_LIBRARY_PATH") ? FATE_PLAIN
                                                                            : FATE_PACKED;
}

static void rewrite(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    tell_of_static_program(crossing, 1);
    struct words argv = {0}, names = names_to_pass(crossing);
    WORDS_ADD(&argv, hop->argv.at[0], "-x", take_preload(crossing, given_preload));
    /* PRRTE 3.0.14 drops the last -x. That must be neither envprop's nor one for a kept name. */
    for (char *const *it = words_vector(&crossing->assigned); *it; it++)
        if (view_find(&hop->view, entry_name(*it)) >= 0 && !words_have(&hop->argv, ":"))
            words_add(&names, *it);
    words_add(&names, PLAN_VARIABLE);
    for (size_t i = 0; i < names.count; i++)
        WORDS_ADD(&argv, "-x", names.at[i]);
    words_add_all(&argv, words_vector(&hop->argv) + 1);
    hop->argv = argv;
}

const struct bridge prun_bridge = {
    read_call, fate, rewrite, REMOVAL_BY_HELPER, .needs_helper = true, .is_namesake = is_namesake};
