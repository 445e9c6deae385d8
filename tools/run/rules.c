#include "run/rules.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/names.h"
#include "common/memory.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "launchers/launchers.h"
#include "plan/secrets.h"
#include "run/preloads.h"
#include "run/secrets.h"

static void check_name(const struct directive *given, struct span name, bool may_be_glob)
{
    bool is_glob = may_be_glob && glob_is_pattern(name), is_valid = is_glob || is_identifier(name);
    int open_brackets = 0;
    for (size_t i = 0; is_glob && i < name.size; i++) {
        open_brackets += (name.at[i] == '[') - (name.at[i] == ']');
        is_valid &= isalnum((unsigned char)name.at[i]) ||
                    text_has(open_brackets ? "_[!^-" : "_*?]", name.at[i]);
    }
    if (!is_valid || open_brackets)
        fail("%s: '%.*s' is not a variable name%s", given->origin.where, (int)name.size, name.at,
             text_has(copy_span(name), ',') ? "; give each variable its own option" : "");
    if (name_is_reserved(name))
        fail("%s: %.*s belongs to envprop", given->origin.where, (int)name.size, name.at);
}

/* Adds the flags that its placeholders call for. */
static struct filled check_template(const struct request *request, struct directive *given,
                                    const char *text)
{
    struct filled checked = template_fill(text, NULL, NULL);
    struct plan plan = checked.fault ? request_as_plan(request) : (struct plan){0};
    if (checked.fault && (given->flags & RULE_SECRET || is_secret(&plan, text)))
        fail("%s: the value of %s has a bad placeholder; write %%%%{ for a literal %%{",
             given->origin.where, given->kind == ITEM_WRAP ? "a word" : name_of_entry(text));
    if (checked.fault)
        fail_at(&given->origin, text, checked.place, checked.fault);
    if (checked.has_placeholders)
        given->flags |= RULE_TEMPLATE;
    for (size_t i = 0; i < checked.names.count; i++) {
        if (placeholder_is_about_rank(checked.names.at[i]))
            given->flags |= RULE_IN_RANK;
        if (text_equal(checked.names.at[i], "pid"))
            given->flags |= RULE_PER_PROCESS;
    }
    return checked;
}

/* A rank that picks from its own variable takes this host's value where its own host has none. */
static void lend_present_value(struct request *request, struct directive given, const char *name)
{
    if (!getenv(name))
        return;
    given.kind = ITEM_DEFAULT;
    given.flags = RULE_IN_RANK | (given.flags & RULE_SECRET);
    given.text = format("%s=%s", name, getenv(name));
    request_add(request, given);
}

void add_assignment(struct request *request, struct directive given)
{
    struct span name = entry_name(given.text);
    check_name(&given, name, false);
    if (!name.at[name.size])
        fail("%s: '%s' lacks =VALUE", given.origin.where, given.text);
    if ((given.kind == ITEM_PREPEND || given.kind == ITEM_APPEND) && !*entry_value(given.text))
        fail("%s: the entry for %.*s is empty", given.origin.where, (int)name.size, name.at);

    struct filled checked = check_template(request, &given, given.text);
    if (!checked.has_placeholders) {
        given.text = checked.text;
        given.flags &= (uint8_t)~RULE_OPTIONAL;
    }
    if (span_is(name, PRELOAD_VARIABLE)) {
        add_preload_assignment(request, given);
        return;
    }
    if (given.flags & RULE_IN_RANK && words_have(&checked.names, format("env.%s", copy_span(name))))
        lend_present_value(request, given, copy_span(name));
    request_add(request, given);
}

void add_optional_assignment(struct request *request, struct directive given)
{
    given.flags |= RULE_OPTIONAL;
    add_assignment(request, given);
}

static bool selects_program(const struct request *request)
{
    const struct directive *it = request->selector;
    while (it && it->kind != ITEM_PROGRAM)
        it = it->selector;
    return it != NULL;
}

void add_wrap(struct request *request, struct directive given)
{
    struct words words = {0}, plain = {0};
    const char *open_quote = wrapper_split(given.text, &words);
    struct plan plan = request_as_plan(request);
    for (size_t i = 0; open_quote && i < words.count; i++)
        if (is_secret(&plan, words.at[i]))
            fail("%s: a quote is not closed", given.origin.where);
    if (open_quote)
        fail_at(&given.origin, given.text, open_quote, "this quote is not closed");
    if (!words.count || !*words.at[0])
        fail("%s: the command is empty", given.origin.where);
    /* The ranks may start in another folder. */
    if (text_has(words.at[0], '/') && !access(path_from(&given.origin, words.at[0]), F_OK))
        words.at[0] = path_from(&given.origin, words.at[0]);
    for (size_t i = 0; i < words.count; i++)
        words_add(&plain, check_template(request, &given, words.at[i]).text);

    if (!selects_program(request))
        given.flags |= RULE_IN_RANK;
    if (given.flags & RULE_IN_RANK &&
        launcher_for(text_base_name(plain.at[0]), words_vector(&plain), true)->kind ==
            PROGRAM_LAUNCHER)
        fail("%s: %s is a launcher, whose ranks would be wrapped again without end",
             given.origin.where, plain.at[0]);
    given.text = wrapper_pack(given.flags & RULE_TEMPLATE ? &words : &plain);
    request_add(request, given);
}

void check_variable_name(const struct directive *given)
{
    check_name(given, span_of(given->text), false);
}

void add_variable_name(struct request *request, struct directive given)
{
    check_variable_name(&given);
    request_add(request, given);
}

static bool is_assigned(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->count; i++)
        if (request->directives[i].kind != ITEM_KEEP &&
            span_is(entry_name(request->directives[i].text), name))
            return true;
    return false;
}

void add_keep(struct request *request, struct directive given)
{
    if (text_has(given.text, '=')) {
        given.kind = ITEM_SET;
        add_assignment(request, given);
        return;
    }
    struct span name = span_of(given.text);
    check_name(&given, name, true);
    if (!given.origin.folder && !glob_is_pattern(name) && !getenv(given.text) &&
        !is_assigned(request, given.text))
        notice("warning: %s is not set; it is kept once the job sets it", given.text);
    request_add(request, given);
}

void add_name_glob(struct request *request, struct directive given)
{
    check_name(&given, span_of(given.text), true);
    request_add(request, given);
}

void add_setting(struct request *request, struct directive given)
{
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    request_add(request, given);
}
