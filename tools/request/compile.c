#include "request/compile.h"

#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/describe.h"
#include "common/memory.h"
#include "plan/view.h"

const char *compile_plan(const struct request *request, const char *outer)
{
    struct arena *arena = shared_arena();
    size_t start = arena->used;
    const struct directive *selector = NULL;
    bool is_in_file = false;
    unsigned linked = request->outer ? request->outer->linked_count : 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        if (kind_is_rule(it->kind) && it->selector != selector) {
            selector = it->selector;
            items_put(arena, ITEM_GROUP, "");
            for (const struct directive *each = selector; each; each = each->selector) {
                items_put(arena, each->kind, each->text);
                if (each->kind == ITEM_LINKED && ++linked > MAX_LINKED_SELECTORS)
                    fail("%s: more than %d groups of rules have --linked", each->origin.where,
                         MAX_LINKED_SELECTORS);
            }
        }
        if (kind_is_rule(it->kind) && is_in_file != (it->origin.folder != NULL))
            items_put(arena, ITEM_ORIGIN, (is_in_file = !is_in_file) ? "file" : "");
        items_put(arena, it->kind,
                  kind_is_rule(it->kind) ? format("%c%s", '@' + it->flags, it->text) : it->text);
    }
    const char *spelled = items_spell(arena, start, outer ? outer : ITEMS_VERSION);
    check_arena();
    size_t size = strlen(PLAN_VARIABLE "=") + strlen(spelled);
    if (size > MAX_STRING_SIZE)
        request_refuse_size(request, size);
    return spelled;
}

static void print_rule(const char *rule, const char *origin)
{
    printf("%-56s # %s\n", printable(rule), printable(origin));
}

static const char *describe_directive(const struct plan *plan, const struct directive *it)
{
    const char *text =
        describe_item(plan, &(struct rule){.kind = it->kind, .flags = it->flags, .text = it->text});
    for (const struct directive *each = it->selector; text && each; each = each->selector)
        text = format("%s %s",
                      describe_item(plan, &(struct rule){.kind = each->kind, .text = each->text}),
                      text);
    return text;
}

static void print_names_of_all(const struct plan *plan)
{
    struct view view = {.plan = *plan};
    struct words names = {0};
    view_index(&view, shared_arena(), environ);
    check_arena();
    FOR_EACH_VARIABLE(it, &view)
        if (it->keep == KEEP_BY_ALL && it->remembered && variable_is_kept(it, REACH_JOB))
            words_add(&names, name_of_entry(it->name));
    words_sort(&names);
    printf("#   which brings: %s\n", printable(words_join(&names, " ")));
}

void print_rules(const struct request *request, const char *compiled)
{
    struct plan whole;
    plan_decode(shared_arena(), compiled, &whole);
    const struct plan *outer = request->outer;
    for (uint32_t i = 0; outer && i < outer->count; i++)
        if (kind_is_rule(outer->rules[i].kind) &&
            !text_equal(entry_value(outer->rules[i].text), outer->library))
            print_rule(describe_rule(&whole, &whole.rules[i]), "an outer envprop-run");
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        if (!it->is_hidden && !(it->flags & RULE_OBSERVED) && describe_directive(&whole, it))
            print_rule(describe_directive(&whole, it),
                       it->origin.where[0] == '-' ? "the command line" : it->origin.where);
        if (it->kind == ITEM_ALL && !(it->flags & RULE_OBSERVED))
            print_names_of_all(&whole);
    }
}
