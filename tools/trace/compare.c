#include "trace/compare.h"

#include "common/memory.h"
#include "trace/tally.h"
#include "trace/values.h"

struct comparing {
    struct comparison result;
    struct tallies tallies;
    struct advice *advice;
    bool has_noise;
    size_t serial;
    struct table keys;       /* of the differences, by their places + 1 */
    struct table stories;    /* what has been judged */
    struct numbers verdicts; /* by the stories' numbers - 1: a difference's place + 1, or 0 */
};

/* One subject in one receiver. */
struct sight {
    struct trace *trace;
    const struct visit *visit;
    const struct receiver *receiver;
    const struct tally *tally;
    uint32_t variable, value;
};

static bool is_same(const struct sight *it, uint32_t first, uint32_t second)
{
    return value_meaning(it->trace, it->variable, first) ==
           value_meaning(it->trace, it->variable, second);
}

static struct words hops_of(const struct culprits *culprits)
{
    struct words hops = {0};
    for (size_t i = 0; i < culprits->count; i++) {
        const char *hop =
            hop_kind_of(culprits->at[i]) == BY_LOGIN ? HOP_OF_LOGIN : hop_text(culprits->at[i]);
        if (!words_have(&hops, hop))
            words_add(&hops, hop);
    }
    return hops;
}

static bool shares_any(const struct words *first, const struct words *second)
{
    for (size_t i = 0; i < first->count; i++)
        if (words_have(second, first->at[i]))
            return true;
    return false;
}

/* The sound receivers may have had the same done to them, or it concerns other entries of a list.
 */
static bool is_innocent(const struct sight *it, const struct change *change)
{
    const struct share *sound = it->tally->sound;
    bool starts_alike =
        is_same(it, value_at(it->visit, it->variable, it->receiver->start), sound->at_start);
    struct list_change whole = list_change_of(it->trace, it->variable, sound->value, it->value),
                       step =
                           list_change_of(it->trace, it->variable, change->before, change->after);
    if (starts_alike && !change_is_below(it->visit, change, it->receiver->start))
        return true;
    if (step.is_known && (whole.added.count || whole.lost.count))
        return !shares_any(&step.added, &whole.added) && !shares_any(&step.lost, &whole.lost);
    return !starts_alike && sound->is_made_inside && is_inside_rank(change);
}

static struct wish wish_of_odd(const struct sight *it, const struct culprits *culprits)
{
    const struct tally *tally = it->tally;
    const struct share *sound = tally->sound;
    struct wish wish = {it->variable, sound->at_start,   sound->value, sound->at_start,
                        true,         tally->is_disputed};
    /* Where a hop has taken the launcher's value from the others too, all get that back. */
    bool is_on_purpose = sound->hop && sound->value && sound->hop_kind == BY_LAUNCHER;
    if (!tally->base || is_on_purpose)
        return wish;
    wish.at_start = tally->base;
    if (tally->subject->trait
            ? sound->hop_kind != BY_SCRIPT &&
                  is_lower_limit(it->trace, it->variable, sound->value, tally->base)
            : !sound->value || (!sound->is_made_inside &&
                                !name_is_list(it->trace->variables.keys[it->variable])))
        wish.at_end = tally->base;
    else if (!is_same(it, sound->at_start, tally->base))
        wish.at_end = list_joined(it->trace, it->variable, tally->base, sound->value);
    if (culprits->count && culprits->at[culprits->count - 1]->is_login)
        wish.others_start = sound->value;
    return wish;
}

static struct difference judge_odd(struct comparing *comparing, const struct sight *it)
{
    const struct share *sound = it->tally->sound;
    struct culprits all =
                        culprits_of(it->visit, it->variable, sound->value, it->receiver->launcher),
                    guilty = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!is_innocent(it, all.at[i]))
            guilty.at[guilty.count++] = all.at[i];
    struct difference difference = {DIFFERS_FROM_OTHERS, .wanted = sound->value,
                                    .holders = sound->count, hops_of(&guilty)};
    if (!guilty.count && sound->hop) /* that has left this one out */
        words_add(&difference.hops,
                  sound->hop_kind == BY_LOGIN && is_beyond_login(it->visit)
                      ? HOP_OF_LOGIN
                      : format("%s, for the others",
                               sound->hop_kind == BY_LOGIN ? HOP_OF_LOGIN : sound->hop));
    bool is_on_purpose = tally_is_on_purpose(it->trace, it->tally);
    for (size_t i = 0; i < guilty.count; i++) /* as in one part of an MPMD call */
        is_on_purpose |= guilty.at[i]->after && hop_kind_of(guilty.at[i]) == BY_LAUNCHER;
    if (!it->tally->subject->is_noise && it->visit->is_rooted && !is_on_purpose)
        advise(comparing->advice, it->visit, it->receiver, wish_of_odd(it, &guilty), &guilty);
    return difference;
}

static struct difference judge_object(const struct sight *it)
{
    const struct share *sound = it->tally->sound;
    uint32_t search_path = it->tally->subject->search_path;
    struct culprits culprits =
        culprits_of(it->visit, search_path, sound->search_path_value, it->receiver->launcher);
    struct difference difference = {DIFFERS_FROM_OTHERS, .wanted = sound->value,
                                    .holders = sound->count};
    const char *path = object_path(it->trace, it->variable, it->value),
               *sound_path = object_path(it->trace, it->variable, sound->value);
    if (!text_equal(text_base_name(path), text_base_name(sound_path)) && it->visit->parent)
        words_add(&difference.hops, path_to(it->visit->parent));
    else if (text_equal(path, sound_path) || !(difference.hops = hops_of(&culprits)).count)
        words_add(&difference.hops, HOP_OF_FILES);
    return difference;
}

/* What launchers and images add, a higher limit, and where ssh begins. */
static bool is_usual(const struct sight *it, uint32_t wanted, const struct culprits *culprits)
{
    enum hop_kind kind = hop_kind_of(culprits->at[culprits->count - 1]);
    struct span name = it->trace->variables.keys[it->variable];
    bool is_added =
        !wanted || list_is_extended(list_change_of(it->trace, it->variable, wanted, it->value));
    if (it->tally->subject->trait == TRAIT_LIMIT)
        return !is_lower_limit(it->trace, it->variable, it->value, wanted);
    if (it->tally->subject->trait)
        return kind == BY_CONTAINER || (kind == BY_LOGIN && it->receiver->kind != RECEIVER_RANK);
    for (size_t i = 0; i < culprits->count; i++)
        if (hop_kind_of(culprits->at[i]) == BY_CONTAINER && set_has(container_names, name))
            return !wanted || !span_is(name, "LD_LIBRARY_PATH");
    if (kind == BY_LAUNCHER && !wanted)
        return true;
    for (size_t i = 0; i < culprits->count; i++) {
        kind = hop_kind_of(culprits->at[i]);
        if (kind == BY_LOGIN ||
            (kind == BY_SCRIPT && hop_of(culprits->at[i])->node->role != ROLE_LAUNCHER))
            return false;
    }
    return is_added;
}

static bool is_loss(const struct sight *it, const struct change *change)
{
    return !change->after ||
           list_change_of(it->trace, it->variable, change->before, change->after).lost.count;
}

/* What the job's own scripts set in all ranks is meant so, and so is what a login only adds. */
static void advise_for_all(struct advice *advice, const struct sight *it, uint32_t wanted,
                           const struct culprits *culprits)
{
    struct culprits harmful = {0};
    struct wish wish = {it->variable, .at_start = wanted, wanted};
    for (size_t i = 0; i < culprits->count && wanted; i++) {
        const struct change *change = culprits->at[i];
        enum hop_kind kind = hop_kind_of(change);
        struct list_change step =
            list_change_of(it->trace, it->variable, change->before, change->after);
        if (kind == BY_CONTAINER &&
            (change->after || set_has(container_names, it->trace->variables.keys[it->variable])))
            return; /* the image needs its own */
        if (kind == BY_LOGIN && list_is_extended(step))
            advise_beside_all(advice, it->trace, it->variable, change->before, change->after);
        else if (is_loss(it, change) ||
                 (kind != BY_SCRIPT && kind != BY_LAUNCHER && !list_is_extended(step)))
            harmful.at[harmful.count++] = change;
        wish.others_start = kind == BY_LOGIN ? change->after : wish.others_start;
    }
    if (harmful.count)
        advise(advice, it->visit, it->receiver, wish, &harmful);
}

static bool loses_above_launcher(const struct sight *it, const struct culprits *culprits)
{
    for (size_t i = 0; i < culprits->count; i++)
        if (!change_is_below(it->visit, culprits->at[i], it->receiver->launcher) &&
            is_loss(it, culprits->at[i]))
            return true;
    return false;
}

/* Its variable is 0 if there is none. What the job's script has made of it counts as the user's
 * wish. */
static struct difference judge_against_shell(struct comparing *comparing, const struct sight *it)
{
    const struct tally *tally = it->tally;
    struct culprits culprits =
        culprits_of(it->visit, it->variable, tally->shell, it->receiver->root);
    bool is_launchers = tally->base && !is_same(it, it->value, tally->base) &&
                        !is_same(it, tally->base, tally->shell) &&
                        !loses_above_launcher(it, &culprits);
    uint32_t wanted = is_launchers ? tally->base : tally->shell;
    if (is_launchers)
        culprits = culprits_of(it->visit, it->variable, wanted, it->receiver->launcher);
    if (!culprits.count || !it->visit->is_rooted)
        return (struct difference){0};
    bool is_noise = tally->subject->is_noise || (tally->subject->has_own_rule && !wanted) ||
                    is_usual(it, wanted, &culprits);
    if (!is_noise)
        advise_for_all(comparing->advice, it, wanted, &culprits);
    return (struct difference){is_launchers && !tally->shell ? DIFFERS_FROM_LAUNCHER
                                                             : DIFFERS_FROM_SHELL,
                               .variable = !is_noise || comparing->has_noise ? it->variable : 0,
                               .wanted = wanted, .hops = hops_of(&culprits)};
}

static struct difference judge(struct comparing *comparing, const struct sight *it)
{
    const struct tally *tally = it->tally;
    bool is_noise = tally->subject->is_noise || tally_is_explained(tally);
    struct difference difference = {DIFFERS_IN_EACH, .holders = tally->share_count};
    if (is_noise && !comparing->has_noise)
        return difference;
    if (tally_is_explained(tally) || tally_is_scattered(it->trace, tally))
        WORDS_ADD(&difference.hops,
                  tally->sound->hop_kind == BY_LOGIN ? HOP_OF_LOGIN : tally->sound->hop);
    else if (!is_same(it, it->value, tally->sound->value))
        difference =
            subject_is_object(tally->subject) ? judge_object(it) : judge_odd(comparing, it);
    else
        return subject_is_object(tally->subject) ? difference : judge_against_shell(comparing, it);
    difference.variable = it->variable;
    difference.launch = it->receiver->launch;
    /* Hashes do not tell whether a script's values differ only in the rank or the host. */
    bool may_be_explained = difference.kind == DIFFERS_IN_EACH &&
                            !trace_value(it->trace, it->variable, it->value) &&
                            !tally->has_outer_share;
    difference.is_in_doubt = may_be_explained;
    comparing->result.receivers_differ |= !is_noise && !may_be_explained;
    return difference;
}

static uint32_t verdict_on(struct comparing *comparing, const struct sight *it)
{
    struct difference difference = judge(comparing, it);
    if (!difference.variable)
        return 0;
    difference.first_member = (uint32_t)it->receiver->start->node->identity.rank;
    difference.is_inside = it->visit->node != it->receiver->application;
    difference.launch = difference.is_inside ? it->receiver->launch : difference.launch;
    difference.got = difference.kind == DIFFERS_IN_EACH ? 0 : it->value;
    const char *key = format("%d %u %u %u %u %s", difference.kind, difference.launch, it->variable,
                             value_meaning(it->trace, it->variable, difference.got),
                             difference.wanted, words_join(&difference.hops, "\n"));
    uint32_t number = table_add(&comparing->keys, span_of(key));
    if (number > comparing->result.count)
        APPEND(comparing->result.differences, comparing->result.count, difference);
    return number;
}

/* Receivers with one story get one verdict. */
static uint64_t story_of(const struct sight *it)
{
    const struct subject *subject = it->tally->subject;
    const struct change *last = latest_change(it->visit, subject_is_object(subject)
                                                             ? subject->search_path
                                                             : it->variable),
                        *hard = subject->hard_limit ? latest_change(it->visit, subject->hard_limit)
                                                    : NULL;
    if (it->tally->share_count > 1 &&
        (tally_is_explained(it->tally) || tally_is_scattered(it->trace, it->tally)))
        return 1;
    return ((last ? last->story : 0) + (hard ? hard->story : 0) * 3 + it->visit->path * 5 +
            it->value) |
           1;
}

static void judge_receiver(const struct visit *visit, const struct receiver *receiver,
                           void *context)
{
    struct comparing *comparing = context;
    if (!is_compared(receiver))
        return;
    comparing->result.receiver_count += visit->node == receiver->application;
    comparing->serial++;
    comparing->result.has_shell |= visit->is_rooted;
    for (struct tally *tally = comparing->tallies.of_launch[receiver->launch]; tally->subject;
         tally++) {
        struct sight sight = {visit->trace, visit, receiver, tally,
                              .variable = tally->subject->variable};
        if (!subject_read(&comparing->tallies.subjects, tally->subject, visit, receiver,
                          &sight.value))
            continue;
        const uint64_t key[] = {(uintptr_t)tally, story_of(&sight)};
        if (key[1] != tally->last_story) {
            uint32_t number = table_add(&comparing->stories, KEY_OF(key));
            if (number > comparing->verdicts.count) {
                uint32_t verdict = verdict_on(comparing, &sight);
                APPEND(comparing->verdicts.at, comparing->verdicts.count, verdict);
            }
            tally->last_story = key[1];
            tally->last_verdict = comparing->verdicts.at[number - 1];
        }
        if (!tally->last_verdict)
            continue;
        struct difference *difference = &comparing->result.differences[tally->last_verdict - 1];
        members_add_receiver(&difference->members, receiver);
        difference->membership = (difference->membership + comparing->serial) * 0x9e3779b97f4a7c15;
    }
}

struct comparison compare(struct trace *trace, struct focus focus, struct advice *advice)
{
    struct comparing comparing = {.result.receiver_kind = receivers_in(trace),
                                  .tallies = tallies_count(trace, focus),
                                  advice,
                                  .has_noise = focus.has_noise};
    walk_receivers(trace, judge_receiver, &comparing);
    comparing.result.subjects = comparing.tallies.subjects;
    return comparing.result;
}
