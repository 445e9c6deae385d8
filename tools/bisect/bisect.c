#include "bisect/bisect.h"

#include <setjmp.h>

#include "bisect/changes.h"
#include "common/memory.h"
#include "trace/reference.h"
#include "trace/style.h"

enum {
    CONFIRMATIONS = 4,
    LIKELY_WEIGHT = 600,
    MOST_NAMES = 12,
    MOST_INHERITED = 2, /* past that, the preset reads better */
};

struct search {
    struct trials *trials;
    int most_runs;
    struct call_text call;
    struct reference *reference;
    struct trial_changes all;
    struct words spared, undecided;
    struct table tried;
    struct numbers results;    /* by their numbers there - 1 */
    size_t ranks;              /* that the first run asked for */
    struct trial_changes best; /* the smallest that has passed */
    const char *why_ended;
    jmp_buf end;
};

static void say(const char *line)
{
    fputs(wrapped(line, 4), stderr);
}

static struct trial_changes joined(struct trial_changes first, struct trial_changes second)
{
    struct trial_changes both = {
        allocate((first.count + second.count) * sizeof(struct trial_change *)), 0};
    for (size_t i = 0; i < first.count + second.count; i++)
        both.at[both.count++] = i < first.count ? first.at[i] : second.at[i - first.count];
    return both;
}

static struct trial_changes slice(struct trial_changes changes, size_t start, size_t end)
{
    return (struct trial_changes){changes.at + start, end - start};
}

/* A removal would spoil a change that gives the same variable its old value. */
static bool spoils_another(const struct search *search, const struct trial_change *change,
                           unsigned families)
{
    for (size_t i = 0; change->family == DROPS_MINE && i < search->all.count; i++) {
        const struct trial_change *other = search->all.at[i];
        if (other->family != DROPS_MINE && families >> other->family & 1 &&
            text_equal(other->name, change->name))
            return true;
    }
    return false;
}

/* families has a bit for each. */
static struct trial_changes of_families(const struct search *search, unsigned families)
{
    struct trial_changes some = {allocate(search->all.count * sizeof(struct trial_change *)), 0};
    for (size_t i = 0; i < search->all.count; i++)
        if (families >> search->all.at[i]->family & 1 &&
            !spoils_another(search, search->all.at[i], families))
            some.at[some.count++] = search->all.at[i];
    return some;
}

static const char *typed(struct words options)
{
    for (size_t i = 0; i < options.count; i++)
        options.at[i] = typed_word(options.at[i]);
    return words_join(&options, " ");
}

static struct words options_of(struct trial_changes changes)
{
    struct words options = changes_options(changes, false),
                 selected = changes_options(changes, true);
    words_add_all(&options, words_vector(&selected));
    return options;
}

static const char *describe(struct trial_changes changes)
{
    static const char *const phrases[] = {"lost values given back", "inherited variables removed",
                                          "changes of the hops undone", "entries removed",
                                          "of your variables removed"};
    if (changes.count <= 2)
        return changes.count ? format("with %s", typed(options_of(changes))) : "as typed";
    const char *phrase = phrases[changes.at[0]->family];
    for (size_t i = 1; i < changes.count; i++)
        phrase = changes.at[i]->family == changes.at[0]->family ? phrase : "changes";
    return format("with %zu %s (%s, ...)", changes.count, phrase, changes.at[0]->name);
}

_Noreturn static void give_up(struct search *search, const char *why)
{
    search->why_ended = why;
    longjmp(search->end, 1);
}

static bool has_all_ranks(const struct search *search, struct trace *trace)
{
    struct missing missing = trace ? missing_find(trace) : (struct missing){0};
    return !missing.ranks_missing && missing.ranks_seen >= search->ranks;
}

/* A run that gets further may bring new suspects to light. */
static bool run(struct search *search, struct trial_changes changes, bool learns)
{
    if (search->trials->count == search->most_runs)
        give_up(search,
                format("All %d runs are used up; --bisect=RUNS allows more.", search->most_runs));
    struct trial trial = trial_run(search->trials, options_of(changes));
    const char *line = format("run %d: %s", search->trials->count, describe(changes));
    if (trial.outcome == TRIAL_INTERRUPTED)
        give_up(search, format("Run %d was interrupted.", search->trials->count));
    bool is_short = trial.outcome == TRIAL_PASSED && !has_all_ranks(search, trial.trace),
         passes = trial.outcome == TRIAL_PASSED && !is_short;
    if (trial.outcome == TRIAL_TOO_LONG)
        words_add(&search->undecided, line);
    say(format("run %d: %s %s", search->trials->count,
               trial.outcome == TRIAL_TOO_LONG ? "is ended, since it takes far longer"
               : is_short                      ? "starts too few ranks"
               : passes                        ? "passes"
                                               : "fails",
               describe(changes)));
    if (passes && changes.count && (!search->best.count || changes.count < search->best.count))
        search->best = changes;
    if (learns && trial.outcome == TRIAL_FAILED && trial.trace) {
        if (search->reference)
            reference_attach(search->reference, trial.trace);
        changes_add(&search->all, trial.trace, &(struct words){0});
    }
    return passes;
}

static bool passes(struct search *search, struct trial_changes changes, bool learns)
{
    struct words keys = {0};
    for (size_t i = 0; i < changes.count; i++)
        words_add(&keys, format("%p", (void *)changes.at[i]));
    words_sort(&keys);
    uint32_t number =
        changes.count ? table_add(&search->tried, span_of(words_join(&keys, " "))) : 0;
    if (number > search->results.count) {
        bool result = run(search, changes, learns);
        APPEND(search->results.at, search->results.count, result);
    }
    return number && search->results.at[number - 1];
}

static bool are_all_inherited(struct trial_changes changes)
{
    for (size_t i = 0; i < changes.count; i++)
        if (changes.at[i]->family != DROPS_INHERITED)
            return false;
    return true;
}

/* needed and list together pass. Finds the shortest prefix of list that still does; its last change
 * is needed too. */
static struct trial_changes reduce(struct search *search, struct trial_changes needed,
                                   struct trial_changes list)
{
    static struct trial_change preset = {DROPS_INHERITED,
                                         0,
                                         "nested",
                                         "what an inner launcher inherits from an outer one",
                                         .option = "-c",
                                         .value = "nested"},
                               *nested = &preset;
    while (list.count && !passes(search, needed, false)) {
        if (needed.count == MOST_INHERITED && are_all_inherited(joined(needed, list)) &&
            passes(search, (struct trial_changes){&nested, 1}, false))
            return (struct trial_changes){&nested, 1};
        size_t fails = 0, works = list.count, likely = 0;
        while (likely < list.count && list.at[likely]->weight >= LIKELY_WEIGHT)
            likely++;
        for (size_t probe = likely && likely < works / 2 ? likely : works / 2; fails + 1 < works;
             probe = (fails + works) / 2)
            *(passes(search, joined(slice(list, 0, probe), needed), false) ? &works : &fails) =
                probe;
        needed = joined(slice(list, works - 1, works), needed);
        list.count = works - 1;
    }
    return needed;
}

/* In a search path, it goes on to the entry. */
static struct trial_changes refine(struct search *search, struct trial_changes cure)
{
    for (size_t i = 0; i < cure.count; i++) {
        struct trial_changes parts = {cure.at[i]->parts, cure.at[i]->part_count},
                             others = joined(slice(cure, 0, i), slice(cure, i + 1, cure.count));
        if (parts.count && passes(search, joined(parts, others), false))
            return refine(search, reduce(search, others, parts));
    }
    return cure;
}

/* A removal may take what the job needs, so a part of a family may pass where the whole does not.
 */
static struct trial_changes passing_part(struct search *search, struct trial_changes safe)
{
    for (size_t pieces = 2; pieces < 2 * search->all.count; pieces *= 2) {
        for (unsigned family = UNDOES_A_HOP; family < CHANGE_FAMILY_COUNT; family++) {
            struct trial_changes list = of_families(search, 1U << family);
            for (size_t i = 0; i < pieces && pieces < 2 * list.count; i++) {
                struct trial_changes part =
                    slice(list, i * list.count / pieces, (i + 1) * list.count / pieces);
                if (part.count && passes(search, joined(part, safe), false))
                    return joined(part, safe);
            }
        }
    }
    return (struct trial_changes){0};
}

/* Empty if none is found. */
static struct trial_changes first_that_passes(struct search *search)
{
    const unsigned safe = 1U << GIVES_BACK | 1U << DROPS_INHERITED;
    if (search->all.count && search->all.at[0]->weight >= LIKELY_WEIGHT &&
        passes(search, slice(search->all, 0, 1), true))
        return joined(slice(search->all, 0, 1), (struct trial_changes){0});
    for (size_t known = 0; known < search->all.count;) {
        known = search->all.count;
        unsigned sets[3 * CHANGE_FAMILY_COUNT], count = 0, seen = 0;
        for (size_t i = 0; i < known; seen |= 1U << search->all.at[i++]->family)
            if (!(seen >> search->all.at[i]->family & 1))
                sets[count++] = 1U << search->all.at[i]->family;
        for (unsigned i = 0, singles = count; i < singles; i++)
            sets[count++] = sets[i] | safe;
        sets[count++] = seen & ~(1U << DROPS_MINE);
        sets[count++] = seen;
        for (unsigned i = 0; i < count; i++) {
            struct trial_changes changes = of_families(search, sets[i]);
            if (passes(search, changes, true))
                return changes;
        }
    }
    return passing_part(search, of_families(search, safe));
}

static const char *command_with(const struct search *search, struct trial_changes cure)
{
    const char *const parts[] = {"envprop-run", typed(changes_options(cure, false)),
                                 search->call.options, typed(changes_options(cure, true)),
                                 search->call.command};
    struct words words = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        WORDS_ADD(&words, *parts[i] ? parts[i] : NULL);
    const char *unset = search->call.unset.count
                            ? format("First set %s, which stand for the secrets in your call.\n",
                                     words_join(&search->call.unset, ", "))
                            : "";
    return format("    %s\n%s", styled(stderr, STYLE_GREEN, words_join(&words, " ")), unset);
}

static void prove(struct search *search, struct trial_changes cure)
{
    search->best = cure;
    for (int i = 0; i < 2 * CONFIRMATIONS; i++) {
        if (run(search, i % 2 ? cure : (struct trial_changes){0}, false) == i % 2)
            continue;
        search->best.count = 0;
        give_up(search, "The job fails only now and then, so its status cannot tell the cause.");
    }
    struct words causes = {0};
    for (size_t i = 0; i < cure.count; i++)
        words_add_new(&causes, cure.at[i]->cause);
    say(format("The cause is %s.", words_join(&causes, ", together with ")));
    say(format(
        "The job failed %d of %d times as typed, and passed %d of %d times with this command:",
        CONFIRMATIONS, CONFIRMATIONS, CONFIRMATIONS, CONFIRMATIONS));
    fputs(command_with(search, cure), stderr);
}

static void tell_what_is_known(struct search *search)
{
    struct words names = {0};
    for (size_t i = 0; i < search->all.count; i++)
        WORDS_ADD(&names,
                  words_have(&names, search->all.at[i]->name) ? NULL : search->all.at[i]->name);
    say(format("No cause is proven. %s",
               search->why_ended ? search->why_ended
               : names.count
                   ? format("Nothing helped; the trials changed %s.", some_of(&names, MOST_NAMES))
                   : "Nothing that is safe to change looks suspect."));
    if (search->best.count) {
        say("This command has passed, though perhaps by chance, or with more changes than it "
            "needs:");
        fputs(command_with(search, search->best), stderr);
    } else if (search->spared.count) {
        say(format("Not tried, because a change could make your job touch the wrong files: %s. "
                   "You can try each yourself, as with --ranks all -u NAME.",
                   first_of(&search->spared, MOST_NAMES)));
    }
    say(format("The output of each run is in %s.", search->trials->folder));
}

/* Returns false if there is nothing to search for. */
static bool run_as_typed(struct search *search)
{
    struct trial trial = trial_run(search->trials, (struct words){0});
    if (trial.outcome == TRIAL_INTERRUPTED)
        give_up(search, "Run 1 was interrupted.");
    for (size_t i = 1; trial.trace && i < trial.trace->node_count; i++)
        if (node_end(&trial.trace->nodes[i]) == END_QUEUED && !trial.trace->nodes[i].has_failed)
            refuse_without_wait(node_name(trial.trace, &trial.trace->nodes[i]));
    if (trial.outcome == TRIAL_PASSED) {
        say("run 1: passes as typed, so there is no cause to find");
        return false;
    }
    if (!trial.trace)
        fail("--bisect: nothing could be recorded; see %s", trial.output);
    if (search->reference)
        reference_attach(search->reference, trial.trace);
    struct failure failure = failure_find(trial.trace);
    struct missing missing = missing_find(trial.trace);
    search->ranks = missing.ranks_seen + missing.ranks_missing;
    say(format("run 1: fails as typed. %s",
               failure.origin ? failure_text(trial.trace, &failure) : ""));
    changes_add(&search->all, trial.trace, &search->spared);
    if (search->all.count && search->most_runs > 1)
        say(format(
            "More runs follow, at most %d. Each that passes runs the whole job, and writes its "
            "output again.",
            search->most_runs - 1));
    return true;
}

bool bisect(struct trials *trials, int most_runs, struct call_text call,
            struct reference *reference)
{
    static struct search search;
    static bool is_proven;
    search = (struct search){trials, most_runs, call, .reference = reference};
    trials_begin();
    if (!setjmp(search.end)) {
        if (!run_as_typed(&search))
            return false;
        struct trial_changes found = first_that_passes(&search);
        if (found.count)
            prove(&search, refine(&search, reduce(&search, (struct trial_changes){0}, found)));
        is_proven = found.count;
    }
    for (size_t i = 0; i < search.undecided.count; i++)
        say(format("Ended for taking too long, so it may be cured or hung: %s",
                   search.undecided.at[i]));
    if (!is_proven)
        tell_what_is_known(&search);
    return is_proven;
}
