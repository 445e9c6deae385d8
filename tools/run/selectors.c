#include "run/selectors.h"

#include <ctype.h>

#include "base/glob.h"
#include "base/hostlist.h"
#include "common/memory.h"
#include "plan/rankset.h"

static void check_hosts(const struct directive *given)
{
    struct span pattern;
    const char *list = given->text;
    int open_brackets = 0;
    for (const char *at = list; *at; at++) {
        open_brackets += (*at == '[') - (*at == ']');
        if (open_brackets < 0 || open_brackets > 1 ||
            (!isalnum((unsigned char)*at) && !text_has("-_.,*?[]!^ ", *at)))
            fail_at(&given->origin, list, at, "expected hosts, such as 'gpu*' or 'n[1-4],n7'");
    }
    if (open_brackets || !host_list_next(&list, &pattern))
        fail("%s: '%s' is not a list of hosts, such as 'gpu*' or 'n[1-4],n7'", given->origin.where,
             given->text);
}

static void check_library(const struct directive *given)
{
    const char *name = text_base_name(given->text);
    bool can_match = *name && (IS_ANY(span_of(name), "*.so*", "*[*]", "*[*]so*"));
    if (name != given->text || !can_match)
        fail("%s: '%s' is not a library's file name; did you mean '%s%s%s'?", given->origin.where,
             given->text, can_match || text_after(name, "lib") ? "" : "lib", *name ? name : "mpi",
             can_match ? "" : "*");
}

void check_selector(const struct directive *given)
{
    const char *place = NULL, *fault = given->kind == ITEM_RANKS || given->kind == ITEM_LOCAL_RANKS
                                           ? rank_set_fault(given->text, &place)
                                           : NULL;
    if (fault)
        fail_at(&given->origin, given->text, place, fault);
    if (given->kind == ITEM_PROGRAM && (!*given->text || text_has(given->text, '/')))
        fail("%s: '%s' is not a program's base name, such as 'app' or 'solver*'",
             given->origin.where, given->text);
    if (given->kind == ITEM_ON)
        check_hosts(given);
    if (given->kind == ITEM_LINKED)
        check_library(given);
}

void push_selector(struct request *request, struct directive given)
{
    struct directive *selector = allocate(sizeof *selector);
    *selector = given;
    selector->selector = request->selector;
    request->selector = selector;
    request->selector_has_rule = false;
}

void add_selector(struct request *request, struct directive given)
{
    check_selector(&given);
    if (request->selector_has_rule)
        request->selector = NULL;
    push_selector(request, given);
}

void require_rule_after_selector(const struct request *request)
{
    const struct directive *last = request->selector;
    if (last && !request->selector_has_rule)
        fail("%s: '%s' selects for no rule; a selector limits the rules that follow it",
             last->origin.where, last->text);
}
