#include "plan/ranks.h"

#include "base/initials.h"

struct rank_variables family_variables(const struct plan *plan, int family)
{
    for (const struct launcher *it = launchers; it->kind; it++)
        if (it->ranks && it->ranks->family == family)
            return *it->ranks;
    return (struct rank_variables){FAMILY_CUSTOM, .repeats = true, .rank = plan->rank_env,
                                   plan->size_env, plan->local_rank_env};
}

const char *first_marker(struct rank_variables ranks)
{
    return ranks.markers ? ranks.markers[0] : ranks.rank;
}

uint32_t family_mark(const struct rank_variables *ranks, char *const envp[])
{
    uint32_t mark = 0;
    for (const char *const *it = ranks->markers ? ranks->markers : SET(ranks->rank); *it; it++) {
        const char *value = envp_value(envp, *it);
        if (!value || (ranks->has_numbers_as_markers && text_to_index(value) < 0))
            return 0;
        mark = (mark * 31 + span_hash(span_of(value))) * 2 + 1;
    }
    return mark;
}

void families_mark(const struct plan *plan, char *const envp[], uint32_t marks[FAMILY_COUNT])
{
    struct initials present = {{0}};
    for (char *const *entry = envp; entry && *entry; entry++)
        initials_add(&present, *entry);
    marks[FAMILY_CUSTOM] = family_mark(&(struct rank_variables){.rank = plan->rank_env}, envp);
    for (const struct launcher *it = launchers; it->kind; it++)
        if (it->ranks)
            marks[it->ranks->family] = initials_have(&present, first_marker(*it->ranks))
                                           ? family_mark(it->ranks, envp)
                                           : 0;
}

/* --rank-env may name a known family's variable, to say which is the innermost. */
static int innermost(const struct plan *plan, uint32_t families, char *const envp[])
{
    for (const struct launcher *it = launchers; it->kind; it++)
        if (it->ranks &&
            (families & FAMILY_BIT(FAMILY_CUSTOM)
                 ? text_equal(it->ranks->rank, plan->rank_env) && family_mark(it->ranks, envp)
                 : families & FAMILY_BIT(it->ranks->family)))
            return it->ranks->family;
    return FAMILY_CUSTOM;
}

static int32_t number_in(char *const envp[], const char *name)
{
    return text_to_index(envp_value(envp, name));
}

static struct identity identity_by(const struct rank_variables *ranks, char *const envp[])
{
    struct identity identity = {ranks->family, number_in(envp, ranks->rank),
                                number_in(envp, ranks->size), number_in(envp, ranks->local_rank),
                                number_in(envp, ranks->local_size)};
    if (ranks->correct)
        ranks->correct(&identity, envp);
    return identity;
}

/* One launcher may spread the numbers over two families. */
static void complete(struct identity *identity, struct identity other)
{
    if (other.rank != identity->rank)
        return;
    identity->size = identity->size < 0 ? other.size : identity->size;
    identity->local_rank = identity->local_rank < 0 ? other.local_rank : identity->local_rank;
    identity->local_size = identity->local_size < 0 ? other.local_size : identity->local_size;
}

struct identity families_identify(const struct plan *plan, uint32_t families, char *const envp[])
{
    struct rank_variables ranks = family_variables(plan, innermost(plan, families, envp));
    struct identity identity = identity_by(&ranks, envp);
    for (const struct launcher *it = launchers; it->kind && ranks.family != FAMILY_CUSTOM; it++)
        if (it->ranks && families & FAMILY_BIT(it->ranks->family))
            complete(&identity, identity_by(it->ranks, envp));
    if (envp_value(envp, plan->size_env))
        identity.size = number_in(envp, plan->size_env);
    if (envp_value(envp, plan->local_rank_env))
        identity.local_rank = number_in(envp, plan->local_rank_env);
    return identity;
}
