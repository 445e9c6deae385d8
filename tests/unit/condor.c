#include "bridges/condor/submit.h"
#include "support.h"

static const char *getenv_values(const char *text, const char *overrides)
{
    struct submit submit = {0};
    struct words words = split(overrides);
    submit_read_text(&submit, text, &words);
    return submit.doubt ? "doubt" : words_join(&submit.getenv.queued, "|");
}

Test(condor, sees_each_value_that_a_job_may_get)
{
    cr_assert_str_eq(getenv_values("# getenv = x\nqueue\n", ""), "");
    cr_assert_str_eq(getenv_values("getenv=x\nGet_Env = A \\\n B\r\nqueue", ""), "A B");
    cr_assert_str_eq(getenv_values("getenv=A\nqueue\ngetenv=true\nqueue 2", ""), "A|true");
    cr_assert_str_eq(getenv_values("if $(x)\ngetenv=true\nendif\nqueue", ""), "|true");
    cr_assert_str_eq(getenv_values("getenv=true\nqueue", "getenv=B"), "B");
    cr_assert_str_eq(getenv_values("include command : date\nqueue", ""), "doubt");
}
