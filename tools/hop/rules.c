#include "hop/rules.h"

#include "common/memory.h"
#include "core/glob.h"
#include "core/list.h"

static void unset_matching(struct edit *edit, const char *glob)
{
    for (uint32_t i = 0; i < edit->chain->count; i++)
        if ((i == VARIABLE_PRELOAD || i >= VARIABLE_FIXED_COUNT) &&
            glob_match(span_of(glob), variable_name(&edit->chain->variables[i])))
            edit->entries[i] = NULL;
}

/* A rule's first application does more than later ones: it removes, and it moves list entries. */
static void apply_first(struct edit *edit, const struct rule *rule, const char *text)
{
    if (rule->kind == ITEM_UNSET) {
        unset_matching(edit, text);
        return;
    }
    if (rule->kind == ITEM_KEEP)
        return;
    const char **slot = edit_slot(edit, text);
    if (rule->kind == ITEM_SET || (rule->kind == ITEM_DEFAULT && !*slot))
        *slot = text;
    else if (rule->kind != ITEM_DEFAULT)
        *slot =
            list_put(edit->arena, *slot, text, rule->kind == ITEM_PREPEND ? LIST_FRONT : LIST_BACK);
}

void rules_apply(struct launch *launch)
{
    const struct plan *plan = &launch->chain.plan;
    struct edit edit;
    edit_begin(&edit, &launch->chain, shared_arena(), words_vector(&launch->env));
    check_arena();
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (launch->is_command && i >= plan->newest && kind_is_rule(rule->kind))
            apply_first(&edit, rule, rule->text);
        turn_enforce(&launch->turn, &edit, rule);
    }
    turn_conclude(&launch->turn, &edit);
    launch->env = words_from(edit_finish(&edit));
    check_arena();
    launch_reload(launch, NULL);
}
