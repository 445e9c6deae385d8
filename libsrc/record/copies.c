#include "record/copies.h"

#include "plan/secrets.h"

static uint64_t bits_of(struct span name)
{
    uint32_t hash = span_hash(name);
    return 1ULL << (hash & 63) | 1ULL << (hash >> 16 & 63);
}

uint64_t copies_find(const struct plan *plan, struct snapshot secrets, struct snapshot among)
{
    uint64_t copies = 0;
    FOR_EACH_ENTRY(secret, secrets) {
        if (!*secret || !is_worth_copying(plan, *secret))
            continue;
        FOR_EACH_ENTRY(it, among)
            if (*it && text_find(entry_value(*it), entry_value(*secret)) && !is_secret(plan, *it) &&
                !is_public(plan, entry_name(*it)))
                copies |= bits_of(entry_name(*it));
    }
    return copies;
}

bool copies_have(uint64_t copies, struct span name)
{
    return (copies & bits_of(name)) == bits_of(name);
}
