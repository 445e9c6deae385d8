#include "run/selectors.h"

#include "common/memory.h"
#include "plan/rankset.h"

void check_selector(const struct directive *given)
{
    const char *place,
        *fault = given->kind == ITEM_PROGRAM ? NULL : rank_set_fault(given->text, &place);
    if (fault)
        fail_at(&given->origin, given->text, place, fault);
    if (given->kind == ITEM_PROGRAM && (!*given->text || text_has(given->text, '/')))
        fail("%s: '%s' is not a program's base name, such as 'app' or 'solver*'",
             given->origin.where, given->text);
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
