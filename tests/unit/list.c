#include "base/list.h"
#include "base/longlist.h"
#include "support.h"

Test(list, compares_whole_entries)
{
    cr_assert_eq(list_count("L=/a/b:/a:x/a", "L=/a"), 1);
    cr_assert_eq(list_count("L=a b", "L=a"), 0);
    cr_assert_eq(list_count("LD_PRELOAD=a b:a", "LD_PRELOAD=a"), 2);
    cr_assert_eq(list_count("L=a:b:c", "L=b:c"), 1);
}

Test(list, adds_no_empty_entry)
{
    cr_assert_str_eq(list_put(shared_arena(), "L=", "L=a", LIST_FRONT), "L=a");
    cr_assert_str_eq(list_put(shared_arena(), NULL, "L=a", LIST_BACK), "L=a");
    cr_assert_null(list_remove(shared_arena(), "L=a:a", "L=a"));
}

Test(list, settles_after_one_repair)
{
    for (int round = 0; round < 5000; round++) {
        const char *list = format("L=%s", random_text("ab:", 8));
        const char *addition = format("L=a%s", random_below(2) ? "" : ":b");
        enum list_place place = random_below(2) ? LIST_FRONT : LIST_BACK;
        const char *once = list_ensure(shared_arena(), list, addition, place);
        if (list_ensure(shared_arena(), once, addition, place) != once)
            cr_assert_fail("%s with %s gave %s", list, addition, once);
    }
}

Test(list, a_long_one_behaves_as_a_short_one)
{
    struct arena *arena = shared_arena();
    for (int round = 0; round < 30; round++) {
        const char *plain = format("L=%s", random_text("ab:", 20)),
                   *indexed = plain = format("%s:%0300d", plain, 0);
        struct long_list *index = NULL;
        for (int step = 0; step < 200; step++) {
            const char *addition = format("L=a%s", random_text(step % 20 ? "abcd" : "ab:", 5));
            enum list_place place = *random_text("ab", 2) == 'a' ? LIST_FRONT : LIST_BACK;
            plain = (step % 3 ? list_ensure : list_put)(arena, plain, addition, place);
            indexed = long_list_put(arena, &index, indexed, addition, place, !(step % 3));
            cr_assert_str_eq(indexed, plain);
        }
    }
}
