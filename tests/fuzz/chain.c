/* The plan and the state, and what the library and the helper then do with them. */
#include <stdlib.h>

#include "base/names.h"
#include "common/memory.h"
#include "fuzz.h"
#include "helper/step/apply.h"
#include "helper/step/undo.h"

const char *spell_lines(const char *before, const char *lines)
{
    struct arena *arena = shared_arena();
    struct words items = words_split(lines, "\n");
    size_t start = arena->used;
    for (size_t i = 0; i < items.count; i++)
        items_put(arena, items.at[i][0], items.at[i] + 1);
    return items_spell(arena, start, before);
}

void fuzz_spelling(const char *text)
{
    char *memory = malloc(64);
    struct plan plan;
    struct state state;
    plan_decode(&(struct arena){.base = memory, .size = 64}, text, &plan);
    plan_decode(shared_arena(), text, &plan);
    state_decode(shared_arena(), text, &state);
    free(memory);
}

/* Its memory may run out at any point. */
static void do_as_the_library(const struct words *env, const char *program, size_t size)
{
    struct arena arena = {.base = malloc(size), .size = size};
    struct view view;
    struct edit edit;
    char *const *envp = words_vector(env), *const *given = envp + env->count / 2;
    if (view_load(&view, &arena, envp) == DECODED_WHOLE && !arena.full &&
        edit_begin(&edit, &view, &arena, given)) {
        struct decision decision = decide(&view.plan, &view.state, program, NULL, given);
        rules_need_helper(&view.plan, &decision);
        edit_restore(&edit, (struct value_sources){.current = envp}, decision.below_rank);
        edit_enforce_all(&edit, &decision);
        edit_set_state(&edit, &decision.next);
        envp_without_chain(&arena, edit_finish(&edit));
    }
    free(arena.base);
}

static void do_as_the_helper(const struct words *env, const char *program)
{
    struct hop hop = {.name = program, .env = *env};
    hop_decode(&hop);
    hop.decision =
        decide(&hop.view.plan, &hop.view.state, program, words_vector(env), words_vector(env));
    rules_apply(&hop);
    hop.decision.is_far_side = true;
    undo_ended_rules(&hop);
    hop_encode(&hop);
}

/* PROGRAM | PLAN | STATE | LOG | ENVIRONMENT */
void fuzz_chain(const char *text)
{
    struct words parts = words_split(text, "|");
    if (parts.count < 5)
        return;
    struct words env = words_split(parts.at[4], "\n");
    env_put(&env, spell_lines(PLAN_VARIABLE "=" ITEMS_VERSION, parts.at[1]));
    env_put(&env,
            spell_lines(spell_lines(STATE_VARIABLE "=" ITEMS_VERSION, parts.at[2]), parts.at[3]));
    do_as_the_library(&env, parts.at[0], span_hash(span_of(text)) % 4096 + 1);
    do_as_the_library(&env, parts.at[0], 65536);
    do_as_the_helper(&env, parts.at[0]);
}
