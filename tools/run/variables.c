#include "run/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/glob.h"
#include "base/names.h"
#include "common/memory.h"
#include "common/shellcode.h"
#include "common/template.h"
#include "launchers/launchers.h"
#include "plan/secrets.h"
#include "request/copied.h"
#include "run/preloads.h"
#include "run/spelling.h"

static void check_name(const struct directive *given, struct span name, bool may_be_glob)
{
    bool is_glob = may_be_glob && glob_is_pattern(name),
         is_valid = is_glob || is_identifier(name) || function_of(name);
    int open_brackets = 0;
    for (size_t i = 0; is_glob && i < name.size; i++) {
        open_brackets += (name.at[i] == '[') - (name.at[i] == ']');
        is_valid &= isalnum((unsigned char)name.at[i]) ||
                    text_has(open_brackets ? "_[!^-" : "_*?]%", name.at[i]);
    }
    if (!is_valid || open_brackets)
        fail("%s: '%.*s' is not a variable name%s", given->origin.where, (int)name.size, name.at,
             text_has(copy_span(name), ',') ? "; give each variable its own option" : "");
    if (name_is_reserved(name))
        fail("%s: %.*s belongs to envprop", given->origin.where, (int)name.size, name.at);
}

struct filled check_template(struct request *request, struct directive *given, const char *text)
{
    struct filled checked = template_fill(text, NULL, NULL);
    struct plan plan = checked.fault ? request_as_plan(request) : (struct plan){0};
    if (checked.fault && (given->flags & RULE_SECRET || is_secret_word(&plan, text)))
        fail("%s: the value of %s has a bad placeholder; write %%%%{ for a literal %%{",
             given->origin.where,
             kind_acts_on_process(given->kind) || given->kind == ITEM_SET_FROM
                 ? "a word"
                 : name_of_entry(text));
    if (checked.fault)
        fail_at(&given->origin, text, checked.place, checked.fault);
    if (checked.has_placeholders)
        given->flags |= RULE_TEMPLATE;
    if (checked.needs_rank)
        given->flags |= RULE_IN_RANK;
    for (size_t i = 0; i < checked.names.count; i++) {
        request->names_launches |= IS_ANY(span_of(checked.names.at[i]), "launch", "root_*");
        if (text_equal(checked.names.at[i], "pid"))
            given->flags |= RULE_PER_PROCESS;
    }
    return checked;
}

void warn_of_shell_variable(const struct directive *given, const char *text)
{
    for (const char *at = text; !(given->flags & RULE_SECRET) && (at = strchr(at, '$')); at++) {
        struct span name = identifier_at(at + 1 + (at[1] == '{'));
        for (const struct launcher *it = launchers; it->kind; it++) {
            if (!it->ranks)
                continue;
            const char *const names[][2] = {{it->ranks->rank, "rank"},
                                            {it->ranks->size, "size"},
                                            {it->ranks->local_rank, "local_rank"},
                                            {it->ranks->local_size, "local_size"}};
            for (size_t i = 0; i < COUNT_OF(names); i++) {
                if (names[i][0] && span_is(name, names[i][0])) {
                    remark(
                        "warning: %s: no shell reads this, so $%s stays text; did you mean %%{%s}?",
                        given->origin.where, names[i][0], names[i][1]);
                    return;
                }
            }
        }
        if (kind_has_words(given->kind) && (getenv(copy_span(name)) || IS_ANY(name, "[A-Z]*_?*"))) {
            remark("warning: %s: no shell reads this, so $%s stays text; did you mean %%{env.%s}?",
                   given->origin.where, copy_span(name), copy_span(name));
            return;
        }
    }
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
    if (rule_edits_list(&(struct rule){.kind = given.kind}) && !*entry_value(given.text))
        fail("%s: the entry for %.*s is empty", given.origin.where, (int)name.size, name.at);

    struct filled checked = check_template(request, &given, given.text);
    warn_of_shell_variable(&given, given.text);
    if (!checked.has_placeholders) {
        given.text = checked.text;
        given.flags &= (uint8_t)~RULE_OPTIONAL;
    }
    if (given.kind == ITEM_REMOVE && is_own_library(span_of(given.text)))
        fail("%s: that library is envprop's own", given.origin.where);
    if (span_is(name, PRELOAD_VARIABLE) && given.kind != ITEM_REMOVE) {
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

void check_variable_name(const struct directive *given)
{
    check_name(given, span_of(given->text), false);
}

void check_name_or_glob(const struct directive *given)
{
    if (!function_variable(environ, given->text))
        check_name(given, span_of(given->text), true);
}

void add_variable_name(struct request *request, struct directive given)
{
    check_variable_name(&given);
    request_add(request, given);
}

static bool is_assigned(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct directive *it = &request->directives[i];
        if (it->kind != ITEM_KEEP && kind_is_rule(it->kind) && text_has(it->text, '=') &&
            glob_match(span_of(name), entry_name(it->text)))
            return true;
    }
    return false;
}

void add_all(struct request *request, struct directive given)
{
    if (request->selector)
        fail("%s: --all is for the whole job; put it before the selectors", given.origin.where);
    given.kind = ITEM_ALL;
    given.text = "*";
    request_add(request, given);
}

/* A name that is no variable's may be an exported function's. */
static void add_name(struct request *request, struct directive given)
{
    const char *function = function_variable(environ, given.text), *typed = given.text;
    if (!function || getenv(typed)) {
        check_name(&given, span_of(typed), true);
        request_add(request, given);
    }
    given.text = function;
    if (function)
        request_add(request, given);
}

/* NULL if nothing of that spelling is set, or nothing near it. */
static const char *meant_instead(const struct request *request, const struct directive *given)
{
    if (given->origin.folder || is_assigned(request, given->text))
        return NULL;
    const char *meant = likely_variable(given->text);
    return meant ? shell_quoted(meant) : NULL;
}

static void warn_of_mistyped_glob(const struct request *request, const struct directive *given)
{
    const char *meant =
        glob_is_pattern(span_of(given->text)) ? meant_instead(request, given) : NULL;
    if (meant)
        remark("warning: no variable matches '%s'%s", given->text, suggestion(meant));
}

void add_keep(struct request *request, struct directive given)
{
    if (text_has(given.text, '=')) {
        given.kind = ITEM_SET;
        add_assignment(request, given);
        return;
    }
    if (text_equal(given.text, "*") && !request->selector) {
        add_all(request, given);
        return;
    }
    add_name(request, given);
    warn_of_mistyped_glob(request, &given);
    if (glob_is_pattern(span_of(given.text)) || getenv(given.text) ||
        function_variable(environ, given.text) || is_assigned(request, given.text))
        return;
    if (!given.origin.folder)
        remark("warning: %s is not set; it is kept once the job sets it%s", given.text,
               suggestion(meant_instead(request, &given)));
    /* The job may as well define a function of that name, if that is not in capitals. */
    if (is_identifier(span_of(given.text)) && glob_match(span_of("*[a-z]*"), span_of(given.text))) {
        given.text = format("BASH_FUNC_%s[%%(][%%)]", given.text);
        given.is_hidden = true;
        request_add(request, given);
    }
}

void add_unset(struct request *request, struct directive given)
{
    add_name(request, given);
    warn_of_mistyped_glob(request, &given);
}

void add_unset_inherited(struct request *request, struct directive given)
{
    if (!request_selects_program(request))
        fail("%s: name the inner launcher before it, as in --program srun", given.origin.where);
    add_name_glob(request, given);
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
