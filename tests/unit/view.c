#include "support.h"

static const char *repaired(const struct view *view, const char *entries, struct arena *arena)
{
    struct words env = split(entries), shown = {0};
    struct decision decision = decide(&view->plan, &view->state, "app", NULL, words_vector(&env));
    struct edit edit;
    if (!edit_begin(&edit, view, arena, words_vector(&env)))
        return NULL;
    edit_restore(&edit, (struct value_sources){0}, decision.below_rank);
    edit_enforce_all(&edit, &decision);
    edit_set_state(&edit, &decision.next);
    char *const *result = edit_finish(&edit);
    for (char *const *entry = result; entry && *entry; entry++)
        if (!text_after(*entry, "ENVPROP_"))
            words_add(&shown, *entry);
    return result ? words_join(&shown, " ") : NULL;
}

static void expect(const char *items, const char *first, const char *outgoing, const char *wanted)
{
    struct view view = view_of(items, first);
    cr_assert_str_eq(repaired(&view, outgoing, shared_arena()), wanted, "%s", items);
}

Test(view, lets_the_last_rule_about_a_name_decide)
{
    expect("k@A*", "A=1 AB=2 B=3", "", "A=1 AB=2");
    expect("k@A* u@AB", "A=1 AB=2", "", "A=1");
    expect("k@AB u@A*", "AB=2", "", "");
    expect("u@A* k@AB", "A=1 AB=2", "", "AB=2");
    expect("k@A* u@A* k@*B", "A=1 AB=2", "", "AB=2");
    expect("=@A=1 u@A", "", "", "");
    expect("=@L=a <@L=b", "", "L=x", "L=b:a");
}

Test(view, leaves_other_entries_as_and_where_they_are)
{
    expect("=@A=1", "", "X=1 A=2 X=2 odd A=3", "X=1 A=1 X=2 odd");
}

Test(view, passes_the_callers_vector_on_when_nothing_is_missing)
{
    struct state state = state_initial();
    struct words env = split("A=1 L=a");
    WORDS_ADD(&env, plan_entry("k@A <@L=a"), state_entry(shared_arena(), &state));
    struct view view;
    struct edit edit;
    view_load(&view, shared_arena(), words_vector(&env));
    struct decision decision = decide(&view.plan, &view.state, "app", NULL, words_vector(&env));
    edit_begin(&edit, &view, shared_arena(), words_vector(&env));
    edit_restore(&edit, (struct value_sources){0}, false);
    edit_enforce_all(&edit, &decision);
    edit_set_state(&edit, &decision.next);
    cr_assert_eq(edit_finish(&edit), words_vector(&env));
}

Test(view, is_whole_or_says_full_in_an_arena_of_any_size)
{
    const char *items = "k@A* <@L=a =@S=1";
    struct words env = split("A=1 AB=2");
    words_add(&env, plan_entry(items));
    struct view whole = view_of(items, "A=1 AB=2"), view;
    for (size_t size = 0; size < 2000; size++) {
        struct arena arena = {.base = allocate(size), .size = size};
        const char *result = repaired(&whole, "L=x", &arena);
        cr_assert(result ? text_equal(result, "L=a:x S=1 A=1 AB=2") : arena.full);
        arena = (struct arena){.base = arena.base, .size = size};
        cr_assert(view_load(&view, &arena, words_vector(&env)) == DECODED_WHOLE || arena.full);
    }
}
