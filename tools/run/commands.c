#include "run/commands.h"

#include <unistd.h>

#include "common/memory.h"
#include "common/wrapper.h"
#include "launchers/launchers.h"
#include "plan/secrets.h"
#include "request/copied.h"
#include "run/variables.h"

/* Returns the words for the plan, and adds the flags that they call for. */
static struct words read_command(struct request *request, struct directive *given,
                                 const char *command)
{
    struct words words = {0}, plain = {0};
    const char *open_quote = wrapper_split(command, &words);
    struct plan plan = request_as_plan(request);
    for (size_t i = 0; open_quote && i < words.count; i++)
        if (is_secret(&plan, words.at[i]))
            fail("%s: a quote is not closed", given->origin.where);
    if (open_quote)
        fail_at(&given->origin, command, open_quote, "this quote is not closed");
    if (!words.count || !*words.at[0])
        fail("%s: the command is empty", given->origin.where);
    /* The ranks may start in another folder. */
    if (text_has(words.at[0], '/') && !access(path_from(&given->origin, words.at[0]), F_OK))
        words.at[0] = path_from(&given->origin, words.at[0]);
    for (size_t i = 0; i < words.count; i++)
        words_add(&plain, check_template(request, given, words.at[i]).text);
    if (!request_selects_program(request))
        given->flags |= RULE_IN_RANK;
    return given->flags & RULE_TEMPLATE ? words : plain;
}

void add_wrap(struct request *request, struct directive given)
{
    struct words words = read_command(request, &given, given.text);
    if (given.flags & RULE_IN_RANK &&
        launcher_for(text_base_name(words.at[0]), words_vector(&words), true)->kind ==
            PROGRAM_LAUNCHER)
        fail("%s: %s is a launcher, whose ranks would be wrapped again without end",
             given.origin.where, words.at[0]);
    given.text = wrapper_pack(&words);
    request_add(request, given);
}

void add_set_from(struct request *request, struct directive given)
{
    const char *name = name_of_entry(given.text);
    check_variable_name(&(struct directive){.text = name, .origin = given.origin});
    if (!text_has(given.text, '='))
        fail("%s: '%s' lacks =COMMAND", given.origin.where, name);
    if (text_equal(name, PRELOAD_VARIABLE))
        fail("%s: " PRELOAD_VARIABLE " is a list of files; use --preload", given.origin.where);
    struct words words = read_command(request, &given, entry_value(given.text));
    given.text = format("%s=%s", name, wrapper_pack(&words));
    request_add(request, given);
}
