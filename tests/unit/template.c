#include <string.h>

#include "common/template.h"
#include "common/wrapper.h"
#include "support.h"

static const char *look_up(const char *name, void *context)
{
    (void)context;
    struct words values = split("rank=5 size=8 local_rank=1 host=n1 env.G=a,b,c env.N=010 env.E=");
    return env_get(&values, name);
}

static const char *fill(const char *template)
{
    struct filled filled = template_fill(template, look_up, NULL);
    return filled.fault ? format("%d: %s", (int)(filled.place - template), filled.fault)
                        : filled.text;
}

Test(template, calculates)
{
    cr_assert_str_eq(fill("%{3 - local_rank % 4} %{(rank+1)*2} %{8-2-1} %{rank/2}"), "2 12 5 2");
    cr_assert_str_eq(fill("%{(0 - 1) % size} %{-rank / 2} %{env.N + 1}"), "7 -3 11");
    cr_assert_str_eq(fill("%{rank:04} %{rank + 100:02}"), "0005 105");
}

Test(template, picks_from_lists)
{
    cr_assert_str_eq(fill("%{[0,1 2,3][local_rank]} %{[a b][rank + 1]} %{[a b c][-1]}"), "2,3 a c");
    cr_assert_str_eq(fill("%{env.G[rank]} %{[1 2][0] * 3}"), "c 3");
}

Test(template, takes_text_where_there_is_no_value)
{
    cr_assert_str_eq(fill("%{rank:-x} %{local_size + 1:-a b} %{env.E:-} %{env.E[0]:-y}"),
                     "5 a b  y");
    cr_assert_str_eq(fill("%{rank:02:-x} %{env.M:-%{env.M:-%{size}}!} %{size:-%{env.M}}"),
                     "05 8! 8");
    cr_assert_str_eq(fill("%{1 / 0:-x}"), "2: division by zero");
    cr_assert_not(template_fill("%{rank:-0}", NULL, NULL).needs_rank);
    cr_assert(template_fill("%{env.A:-%{rank}}", NULL, NULL).needs_rank);
    cr_assert_eq(template_span("%{a:-%{b} c} d"), 12);
}

Test(template, leaves_other_text_alone)
{
    cr_assert_str_eq(fill("%p %q{X} $HOME %%{rank} 100% %%p %{env.E}"),
                     "%p %q{X} $HOME %{rank} 100% %%p ");
}

Test(template, names_the_fault_and_its_place)
{
    cr_assert_str_eq(fill("a%{local_size}"), "3: %{local_size} has no value");
    cr_assert_str_eq(fill("%{1 + 4 / (rank - 5)}"), "6: division by zero");
    cr_assert_str_eq(fill("%{env.E[0]}"), "2: this list is empty");
    cr_assert_str_eq(fill("%{9223372036854775807 + 1}"), "2: overflow");
    cr_assert_str_eq(fill("%{(1}"), "4: expected ')'");
    cr_assert_str_eq(template_fill("%{host + 1}", NULL, NULL).fault, "this is not a number");
    cr_assert_not_null(template_fill("%{rank:4}", NULL, NULL).fault);
    cr_assert_not_null(template_fill("%{[][0]}", NULL, NULL).fault);
    char *deep = memset(allocate(100001), '(', 100000);
    cr_assert_not_null(strstr(fill(format("%%{%s", deep)), "levels"));
}

Test(template, finds_every_syntax_fault_at_the_start)
{
    for (int round = 0; round < 20000; round++) {
        const char *template = format("%%{%s}", random_text("12+-*/%()[] :0", 8));
        const char *early = template_fill(template, NULL, NULL).fault;
        const char *late = template_fill(template, look_up, NULL).fault;
        if (early ? !late : late && text_after(late, "expected"))
            cr_assert_fail("%s: '%s', then '%s'", template, early, late);
    }
}

Test(wrapper, splits_like_a_shell_and_survives_the_plan)
{
    struct words words = {0};
    cr_assert_null(wrapper_split(" a\\ b '' \"c \\\"d\\n\"e %{1 + 2}x 'y\\' 3:z", &words));
    words = wrapper_unpack(wrapper_pack(&words));
    cr_assert_str_eq(words_join(&words, "|"), "a b||c \"d\\ne|%{1 + 2}x|y\\|3:z");
}
