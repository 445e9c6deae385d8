#include "record/copies.h"

#include "plan/secrets.h"

static uint64_t bits_of(struct span name)
{
    uint32_t hash = span_hash(name);
    return 1ULL << (hash & 63) | 1ULL << (hash >> 16 & 63);
}

static bool holds_secret(const struct plan *plan, struct snapshot secrets, const char *text)
{
    FOR_EACH_ENTRY(it, secrets) {
        const char *value = *it ? entry_value(*it) : "";
        if (*value && value != text && text_find(text, value) &&
            is_worth_copying(plan, *it, *text == '/'))
            return true;
    }
    return false;
}

uint64_t copies_find(const struct plan *plan, struct snapshot secrets, struct snapshot among,
                     struct snapshot known)
{
    uint64_t copies = 0;
    FOR_EACH_ENTRY(it, among) {
        const char *old = *it ? snapshot_find(known, entry_name(*it)) : NULL;
        if (*it && !(old && text_equal(old, *it)) &&
            span_of(entry_value(*it)).size >= MIN_COPIED_SIZE &&
            holds_secret(plan, secrets, entry_value(*it)) &&
            secrecy_of(plan, *it, false) != SECRET_WHOLLY &&
            !plan_lists(plan, ITEM_PUBLIC, entry_name(*it)))
            copies |= bits_of(entry_name(*it));
    }
    return copies;
}

/* Each name that stands before a "=" in it. */
static uint64_t assigned_names(const char *word)
{
    uint64_t names = 0;
    for (const char *start = word, *at = word; *at; at++) {
        names |= *at == '=' ? bits_of((struct span){start, (size_t)(at - start)}) : 0;
        start = text_has("=,; \t\n'\"", *at) ? at + 1 : start;
    }
    return names;
}

uint64_t copies_in_words(const struct plan *plan, struct snapshot secrets, char *const argv[])
{
    uint64_t copies = 0;
    for (size_t i = 1; argv && argv[i - 1] && argv[i]; i++)
        if (span_of(argv[i]).size >= MIN_COPIED_SIZE && holds_secret(plan, secrets, argv[i]))
            copies |= assigned_names(argv[i]) | bits_of(span_of(argv[i - 1]));
    return copies;
}

bool copies_have(uint64_t copies, struct span name)
{
    return (copies & bits_of(name)) == bits_of(name);
}
