#include <string.h>

#include "support.h"

static enum decoded decode_plan(const char *spelled)
{
    struct plan plan;
    return plan_decode(shared_arena(), spelled, &plan);
}

Test(items, carry_any_bytes_in_a_safe_alphabet)
{
    struct arena *arena = shared_arena();
    for (int round = 0; round < 500; round++) {
        const char *given = random_text(NULL, 40), *text;
        size_t start = arena->used;
        items_put(arena, 'x', given);
        const char *spelled = items_spell(arena, start, ITEMS_VERSION);
        for (const char *at = spelled; *at; at++)
            cr_assert(is_identifier((struct span){at, 1}) || strchr("0123456789.-", *at));

        struct items items;
        char kind;
        cr_assert_eq(items_decode(arena, spelled, &items), DECODED_WHOLE);
        cr_assert(items_next(&items.bytes, &kind, &text));
        cr_assert_str_eq(text, given);
    }
}

Test(items, show_every_truncation_and_changed_byte)
{
    const char *whole = entry_value(plan_entry("k@FOO =@A=1"));
    cr_assert_eq(decode_plan(whole), DECODED_WHOLE);
    for (size_t i = 0; i + 1 < strlen(whole); i++) {
        char *changed = format("%s", whole);
        changed[i] = changed[i] == 'A' ? 'B' : 'A';
        cr_assert_eq(decode_plan(changed), DECODED_DAMAGED);
        changed[i] = '\0';
        cr_assert_eq(decode_plan(changed), DECODED_DAMAGED);
    }
}

Test(items, tell_a_newer_plan_from_a_damaged_one)
{
    cr_assert_eq(decode_plan("2.AAAA"), DECODED_NEWER);
    cr_assert_eq(decode_plan(entry_value(plan_entry("~unknown"))), DECODED_NEWER);
    cr_assert_eq(decode_plan(entry_value(plan_entry("k"))), DECODED_DAMAGED);
}

Test(items, carry_a_state)
{
    struct state state = state_initial(), read;
    state.role = ROLE_RANK;
    state.identity = (struct identity){FAMILY_HYDRA, 0, 8, -1, 2};
    state.marks[FAMILY_PMIX] = UINT32_MAX;
    state.log = (struct span){"F0 A=1", sizeof "F0 A=1"};
    const char *spelled = entry_value(state_entry(shared_arena(), &state));
    cr_assert_eq(state_decode(shared_arena(), spelled, &read), DECODED_WHOLE);
    cr_assert(state_equal(&state, &read));
    cr_assert_eq(read.identity.local_rank, -1);
}
