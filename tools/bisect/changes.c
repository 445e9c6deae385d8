#include "bisect/changes.h"

#include <string.h>
#include <unistd.h>

#include "base/search.h"
#include "common/memory.h"
#include "common/template.h"
#include "plan/secrets.h"
#include "trace/application.h"
#include "trace/evidence.h"
#include "trace/rows.h"
#include "trace/values.h"

struct making {
    struct trace *trace;
    const struct suspect *suspect;
    const char *name, *got, *wanted; /* the last two are NULL if unset or not known */
    const char *cause;
};

/* Not *PATH: OUTPUT_PATH is no search path. */
static bool is_search_path(const char *name)
{
    return IS_ANY(span_of(name), "PATH", "LD_LIBRARY_PATH", PRELOAD_VARIABLE, "LIBRARY_PATH",
                  "CPATH", "MODULEPATH", "PYTHONPATH", "PYTHONHOME", "PERL5LIB", "PERLLIB",
                  "CLASSPATH", "JAVA_HOME", "R_LIBS", "RUBYLIB", "NODE_PATH", "JULIA_LOAD_PATH",
                  "OPAL_PREFIX", "I_MPI_ROOT", "FI_PROVIDER_PATH", "*_PLUGIN_PATH");
}

static bool is_fixed(const struct making *it)
{
    struct span name = span_of(it->name);
    bool is_left_over = it->suspect->difference.kind == IS_INHERITED &&
                        text_after(it->suspect->difference.hops.at[0], LEFT_FROM);
    return IS_ANY(name, "SBATCH_*", "SALLOC_*", "*_ACCOUNT", "*JOB_ID", "*_JOBID") ||
           !is_identifier(name) || set_has(module_markers, name) ||
           (!is_left_over && (name_is_set_anew(name) ||
                              IS_ANY(name, "SLURM_NTASKS*", "SLURM_NPROCS", "SLURM_PARTITION",
                                     "SLURM_QOS", "SLURM_RESERVATION", "SLURM_TIMELIMIT")));
}

static bool may_name_new_file(const char *word)
{
    bool is_address_or_locale =
        IS_ANY(span_of(word), "[0-9]*.[0-9]*.[0-9]*.[0-9]*", "??_??.*", "C.*8") ||
        (!text_has(word, '/') &&
         IS_ANY(span_of(word), "*@*", "*.edu", "*.gov", "*.org", "*.net", "*.local"));
    return !is_address_or_locale && IS_ANY(span_of(word), "*/*", "*.[A-Za-z]*");
}

/* A file that is yet to be made counts, if its folder can be written. */
static bool names_writable_place(const struct making *it, const char *value)
{
    struct words parts = words_split(value, ":,;= ");
    WORDS_ADD(&parts, value && *value ? value : NULL);
    for (char *const *part = words_vector(&parts); *part; part++) {
        const char *path = path_in(it->suspect->folder, *part);
        while (may_name_new_file(*part) && path[1] && !file_exists(path))
            path = *folder_of(path) ? folder_of(path) : "/";
        if (!access(path, W_OK))
            return true;
    }
    return false;
}

static bool is_read_by_machinery(const struct making *it)
{
    const struct node *program = it->suspect->program;
    const char *reader = it->suspect->difference.reader;
    return reader &&
           (program->program_kind != PROGRAM_OTHER ||
            (!text_equal(reader, node_name(it->trace, program)) &&
             !IS_ANY(span_of(reader), "libgfortran*", "libifcore*", "libifport*", "lib*[Ff]ortran*",
                     "libflang*", "libnvf*", "libpgf*", "libf", "libu", "libpython*", "*.cpython*",
                     "libpypy*", "libperl*", "libruby*", "libR", "libjava", "libjvm", "libjulia*",
                     "libtcl*", "liblua*", "libnode*", "liboct*", "libglib*", "libQt*", "libboost*",
                     "libstd*", "libc", "libc-*")));
}

static struct trial_change *change_of(const struct making *it, enum family_of_change family,
                                      const char *option, const char *value)
{
    struct trial_change *change = allocate(sizeof *change);
    *change = (struct trial_change){family,    it->suspect->weight, it->name,
                                    it->cause, .option = option,    .value = value};
    return change;
}

static const char *assignment(const struct making *it, const char *value)
{
    return format("%s=%s", it->name, template_of_text(value));
}

static const char *selector_of(const struct trial_change *change)
{
    return format("%d %d %s", change->spares_shells, change->is_for_ranks,
                  change->program ? change->program : "");
}

static void add_change(struct trial_changes *changes, struct trial_change *change)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct trial_change *known = changes->at[i];
        if (text_equal(known->option, change->option) && text_equal(known->value, change->value) &&
            text_equal(selector_of(known), selector_of(change)))
            return;
    }
    changes->at = grow(changes->at, changes->count, sizeof(struct trial_change *));
    changes->at[changes->count++] = change;
}

static struct trial_change *change_of_entry(const struct making *it, const char *entry,
                                            bool is_lost)
{
    struct trial_change *change =
        change_of(it, is_lost ? GIVES_BACK : DROPS_ENTRY, is_lost ? "--prepend" : "--remove",
                  assignment(it, entry));
    const char *hops = hops_text(it->trace, (struct difference *)&it->suspect->difference);
    bool is_overtaken = is_lost && !it->suspect->difference.label && it->got &&
                        it->suspect->first_to_get &&
                        list_count(assignment(it, it->got), assignment(it, entry));
    if (is_overtaken) /* a rule for the whole job would be overtaken too */
        change->program = node_name(it->trace, it->suspect->first_to_get);
    change->cause = printable(format("%s %s %s%s%s%s", entry,
                                     is_overtaken ? "too far back in"
                                     : is_lost    ? "missing from"
                                                  : "in",
                                     it->name, *hops ? " (" : "", hops, *hops ? ")" : ""));
    return change;
}

/* What is prepended last comes first. */
static struct trial_changes changes_of_entries(const struct making *it, struct words entries,
                                               bool are_lost)
{
    struct trial_changes parts = {0};
    for (size_t i = entries.count; i-- > 0;)
        if (!text_after(entries.at[i], HIDDEN))
            add_change(&parts, change_of_entry(it, entries.at[i], are_lost));
    return parts;
}

/* It is gone, or an entry that came after it now comes first. */
static bool has_lost_its_place(const struct words *had, size_t place, const struct words *has)
{
    struct words earlier = {had->at, place}, later = {had->at + place, had->count - place};
    for (size_t i = 0; i < has->count; i++)
        if (words_have(&later, has->at[i]) && !words_have(&earlier, has->at[i]))
            return !text_equal(has->at[i], had->at[place]);
    return !words_have(has, had->at[place]);
}

static void add_for_search_path(struct trial_changes *changes, const struct making *it)
{
    const struct difference *difference = &it->suspect->difference;
    if (difference->label) {
        bool is_lost = difference->kind != IS_UNCHANGED &&
                       !list_count(it->got ? assignment(it, it->got) : NULL,
                                   assignment(it, difference->entry));
        struct trial_change *change = change_of_entry(
            it, difference->entry,
            is_lost || (difference->kind != IS_UNCHANGED && difference->got != difference->wanted &&
                        it->wanted && strstr(it->wanted, difference->entry)));
        if (change->family == DROPS_ENTRY && it->suspect->program->role != ROLE_RANK &&
            !text_equal(it->name, "PATH") && it->suspect->program->program_kind != PROGRAM_OTHER)
            change->program =
                node_name(it->trace, it->suspect->program); /* the application may need it */
        add_change(changes, change);
        return;
    }
    struct words has = words_split(it->got, ":"),
                 had = words_split(difference->kind == IS_UNCHANGED ? NULL : it->wanted, ":"),
                 lost = {0}, added = {0};
    for (size_t i = 0; i < had.count; i++)
        WORDS_ADD(&lost, has_lost_its_place(&had, i, &has) ? had.at[i] : NULL);
    for (size_t i = 0; i < has.count; i++)
        WORDS_ADD(&added, words_have(&had, has.at[i]) ||
                                  IS_ANY(span_of(has.at[i]), "/bin", "/usr/bin", "/usr/local/*")
                              ? NULL
                              : has.at[i]);
    struct trial_changes parts = changes_of_entries(it, lost, true);
    if (parts.count > 1 && difference->wanted == it->suspect->shell && !it->got &&
        name_is_list(span_of(it->name))) {
        struct trial_change *whole = change_of(it, GIVES_BACK, "-x", it->name);
        whole->parts = parts.at, whole->part_count = parts.count;
        parts = (struct trial_changes){0};
        add_change(changes, whole);
    }
    for (size_t i = 0; i < parts.count; i++)
        add_change(changes, parts.at[i]);
    parts = changes_of_entries(it, added, false);
    for (size_t i = 0; i < parts.count; i++)
        add_change(changes, parts.at[i]);
}

static void add_for_limit(struct trial_changes *changes, const struct making *it)
{
    const struct difference *difference = &it->suspect->difference;
    uint32_t variable = difference->variable;
    struct limit got = trait_limit(it->trace, variable, difference->got),
                 wanted = trait_limit(it->trace, variable, difference->wanted),
                 most = trait_limit(it->trace, trait_hard_limit(it->trace, variable),
                                    it->suspect->hard_limit);
    if (most.kind && (difference->kind == IS_UNCHANGED || wanted.value > most.value))
        wanted = most;
    if (!wanted.kind || wanted.value == got.value)
        return;
    bool is_mine =
        difference->wanted == it->suspect->shell && wanted.value == limit_present(wanted.kind);
    struct trial_change *change =
        change_of(it, GIVES_BACK, "--limit", is_mine ? wanted.kind->name : limit_text(wanted));
    const struct node *first = it->suspect->first_to_get;
    if (first && first->role == ROLE_RANK &&
        !node_starts_rank(first)) /* the rank's own script lowers it */
        change->program = node_name(it->trace, it->suspect->program);
    add_change(changes, change);
}

struct script_search {
    const struct making *making;
    struct words *shields;
    bool is_unsafe;
};

static void shield(struct script_search *search, const char *script, const char *value)
{
    const struct making *it = search->making;
    if (!words_have(search->shields, script))
        WORDS_ADD(search->shields, script, value ? "-x" : "-u",
                  value ? assignment(it, value) : it->name);
}

/* --program-only gives a script the launcher's old value, which that may not have passed on. So a
 * script of the failed run gets exactly what it had there. */
static void shield_script(const struct visit *visit, void *inherited)
{
    struct script_search *search = visit->context;
    const struct making *it = search->making;
    const struct node *node = visit->node;
    bool *is_below = inherited;
    uint32_t variable = it->suspect->difference.variable, value = visit->environment[variable];
    if (*is_below && node->role != ROLE_LAUNCHER && node->kind != RECORD_FORK &&
        node_is_shell(it->trace, node)) {
        search->is_unsafe |= value && !trace_value(it->trace, variable, value);
        shield(search, node_name(it->trace, node), trace_value(it->trace, variable, value));
    }
    *is_below |= node->name == it->suspect->program->name;
}

/* A rank's script may start another program of that name, as python3 often is, for other work. */
static bool has_unknowing_namesake(const struct making *it)
{
    const struct trace *trace = it->trace;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->name == it->suspect->program->name && node->role == ROLE_RANK &&
            node->kind != RECORD_FORK && node->end_time && !node->status &&
            !node_starts_rank(node) && !reader_of(trace, node, it->suspect->difference.variable))
            return true;
    return false;
}

/* In whatever language: it starts other programs, or it is what a scheduler has started. */
static bool is_jobs_script(const struct trace *trace, const struct node *program)
{
    const struct node *first = program;
    while (first->parent && trace->nodes[first->parent].pid == program->pid &&
           trace->nodes[first->parent].host == program->host &&
           !node_is_shell(trace, &trace->nodes[first->parent]))
        first = &trace->nodes[first->parent];
    return program->program_kind == PROGRAM_OTHER && program->role != ROLE_RANK &&
           (program->first_child || hop_nature(trace->nodes[first->parent].bridge) == HOP_QUEUE);
}

/* Returns false if it must stay as it is. */
static bool add_for_variable(struct trial_changes *changes, const struct making *it)
{
    const struct difference *difference = &it->suspect->difference;
    const struct node *program = it->suspect->program;
    bool is_inherited = difference->kind == IS_INHERITED,
         removes = difference->kind >= IS_INHERITED || !difference->wanted,
         is_mine = difference->wanted == it->suspect->shell,
         gives_back = !difference->got && difference->kind != DIFFERS_FROM_REFERENCE;
    if (is_fixed(it) || hop_nature(program->bridge) == HOP_QUEUE ||
        node_is_shell(it->trace, program) || is_jobs_script(it->trace, program) ||
        (!removes && !it->wanted && !(gives_back && is_mine)))
        return false;
    bool is_left_over = is_inherited && text_after(difference->hops.at[0], LEFT_FROM);
    if (!gives_back && !is_left_over &&
        ((difference->got &&
          (!it->got || !is_read_by_machinery(it) || names_writable_place(it, it->got))) ||
         (!removes && names_writable_place(it, it->wanted))))
        return false;
    struct trial_change *change =
        change_of(it,
                  is_left_over                       ? DROPS_INHERITED
                  : !difference->got                 ? GIVES_BACK
                  : difference->kind >= IS_INHERITED ? DROPS_MINE
                                                     : UNDOES_A_HOP,
                  removes ? "-u" : "-x",
                  removes || (gives_back && is_mine) ? it->name : assignment(it, it->wanted));
    change->program = node_name(it->trace, program);
    change->spares_shells = !is_left_over;
    change->is_for_ranks = !is_left_over && program->role == ROLE_RANK;
    if (change->is_for_ranks && !gives_back && has_unknowing_namesake(it))
        return false;
    struct script_search search = {it, &change->shields, false};
    if (!is_left_over && program->program_kind != PROGRAM_OTHER) {
        trace_walk(it->trace, shield_script, &search, &(bool){false}, sizeof(bool));
        if (it->trace->nodes[program->launcher].remote)
            shield(&search, trace_text(it->trace, it->trace->nodes[program->launcher].remote),
                   it->got);
    }
    if (!search.is_unsafe)
        add_change(changes, change);
    return !search.is_unsafe;
}

static const char *cause_of_suspect(struct trace *trace, const struct comparison *comparison,
                                    struct difference difference, const char *got)
{
    difference.reader = NULL;
    difference.is_named = false;
    const char *name = subject_label(trace, difference.variable),
               *hops = hops_text(trace, &difference);
    if (difference.kind >= IS_INHERITED && !trait_of(trace, difference.variable))
        return printable(format("%s%s%s, %s%s", name, got ? "=" : "", got ? got : "",
                                difference.kind == IS_UNCHANGED ? "from " : "", hops));
    return printable(format("%s%s (%s%s%s)", trait_of(trace, difference.variable) ? "the " : "",
                            name, difference_text(trace, comparison, &difference, false),
                            !*hops                           ? ""
                            : text_equal(hops, HOP_OF_SHELL) ? "; from "
                                                             : "; by ",
                            hops));
}

void changes_add(struct trial_changes *changes, struct trace *trace, struct words *spared)
{
    struct failure failure = failure_find(trace);
    struct comparison comparison = compare(trace, (struct focus){0}, &(struct advice){0});
    struct suspects suspects = suspects_find(trace, &failure, &comparison, NULL);
    for (const struct suspect *suspect = suspects.at;
         suspect && suspect < suspects.at + suspects.count; suspect++) {
        const struct difference *difference = &suspect->difference;
        uint32_t variable = difference->variable;
        struct making it = {trace,
                            suspect,
                            variable_text(trace, variable),
                            trace_value(trace, variable, difference->got),
                            trace_value(trace, variable, difference->wanted),
                            NULL};
        if (!variable || (difference->label && !difference->entry) ||
            (trait_of(trace, variable) && trait_of(trace, variable) != TRAIT_LIMIT))
            continue;
        it.cause = cause_of_suspect(trace, &comparison, *difference, it.got);
        if (trait_of(trace, variable))
            add_for_limit(changes, &(struct making){trace, suspect, subject_label(trace, variable),
                                                    .cause = it.cause});
        else if (is_search_path(it.name) && !difference->label &&
                 ((difference->got && !it.got) || (difference->wanted && !it.wanted)) &&
                 suspect->weight >= WEIGHT_WORTH_A_ROW)
            words_add_new(spared, format("%s (a secret)", it.name));
        else if (is_search_path(it.name))
            add_for_search_path(changes, &it);
        else if (!suspect->is_by_rule && !add_for_variable(changes, &it) &&
                 suspect->weight >= WEIGHT_WORTH_A_ROW &&
                 !words_have(spared, subject_label(trace, variable)) &&
                 !set_has(module_markers, span_of(it.name)))
            words_add(spared, subject_label(trace, variable));
    }
}

struct words changes_options(struct trial_changes changes, bool are_selected)
{
    struct words options = {0}, shields = {0}, done = {0};
    for (size_t i = 0; i < changes.count; i++) {
        const struct trial_change *it = changes.at[i];
        if (!it->program && !are_selected)
            WORDS_ADD(&options, it->option, it->value);
        for (size_t j = 0; are_selected && j < it->shields.count; j += 3)
            WORDS_ADD(&shields, "--program", it->shields.at[j], it->shields.at[j + 1],
                      it->shields.at[j + 2]);
        if (!it->program || !are_selected || words_have(&done, selector_of(it)))
            continue;
        words_add(&done, selector_of(it));
        if (it->is_for_ranks)
            WORDS_ADD(&options, "--ranks", "all");
        WORDS_ADD(&options, it->spares_shells ? "--program-only" : "--program", it->program);
        for (size_t j = i; j < changes.count; j++)
            if (text_equal(selector_of(changes.at[j]), selector_of(it)))
                WORDS_ADD(&options, changes.at[j]->option, changes.at[j]->value);
    }
    words_add_all(&options, words_vector(&shields));
    return options;
}
