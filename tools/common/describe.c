#include "common/describe.h"

#include "common/memory.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "plan/harmless.h"
#include "plan/secrets.h"

static const char *option_of(char kind)
{
    static const char *const options[128] = {
        [ITEM_KEEP] = "keep",
        [ITEM_SET] = "set",
        [ITEM_DEFAULT] = "default",
        [ITEM_PREPEND] = "prepend",
        [ITEM_APPEND] = "append",
        [ITEM_UNSET] = "unset",
        [ITEM_UNSET_INHERITED] = "unset-inherited",
        [ITEM_REMOVE] = "remove",
        [ITEM_WRAP] = "wrap",
        [ITEM_CHDIR] = "chdir",
        [ITEM_ARGUMENT] = "arg",
        [ITEM_HOST_START] = "host-start",
        [ITEM_HOST_STOP] = "host-stop",
        [ITEM_RANKS] = "ranks",
        [ITEM_LOCAL_RANKS] = "local-ranks",
        [ITEM_PROGRAM] = "program",
        [ITEM_PROGRAM_ONLY] = "program-only",
        [ITEM_HOSTS] = "hosts",
        [ITEM_LAUNCHER] = "launcher",
        [ITEM_RANK_ENV] = "rank-env",
        [ITEM_SECRET] = "secret",
        [ITEM_PUBLIC] = "public",
        [ITEM_ON] = "on",
        [ITEM_LINKED] = "linked",
        [ITEM_LIMIT] = "limit",
        [ITEM_OUTPUT] = "output",
        [ITEM_SIZE_ENV] = "size-env",
        [ITEM_LOCAL_RANK_ENV] = "local-rank-env",
    };
    return options[kind & 127];
}

const char *list_without_secrets(const char *list, const char *stand_in)
{
    struct words entries = words_split(list, ":"), shown = {0};
    for (size_t i = 0; i < entries.count; i++)
        WORDS_ADD(&shown, list_entry_is_shown(span_of(entries.at[i])) ? entries.at[i] : stand_in);
    return words_join(&shown, ":");
}

/* NULL unless it is secret. */
static const char *hidden(const struct plan *plan, const char *text, bool is_word)
{
    enum secrecy secrecy = secrecy_of(plan, text, is_word);
    const char *name = name_of_entry(text);
    if (!secrecy)
        return NULL;
    if (is_word && (!text_has(text, '=') || text_has(name, ':') || is_secret_word(plan, name)))
        return HIDDEN ")";
    return format("%s=%s", name,
                  secrecy == SECRET_IN_PART ? list_without_secrets(entry_value(text), HIDDEN ")")
                                            : HIDDEN ")");
}

/* As in --token VALUE. */
static bool follows_secret_option(const struct words *words, size_t place)
{
    const char *before = place ? words->at[place - 1] : "";
    return *before == '-' && !text_has(before, '=') &&
           name_tells_of_secret(span_of(before), span_of(words->at[place]));
}

static const char *describe_words(const struct plan *plan, const struct rule *rule)
{
    struct words words = words_of_rule(rule);
    for (size_t i = 0; i < words.count; i++)
        if (hidden(plan, words.at[i], true))
            words.at[i] = hidden(plan, words.at[i], true);
        else if ((i || rule->kind == ITEM_ARGUMENT || rule->kind == ITEM_CHDIR) &&
                 (rule->flags & RULE_SECRET || follows_secret_option(&words, i)) &&
                 !template_span(words.at[i]))
            words.at[i] = "(hidden)";
        else if (!*words.at[i] || text_has(words.at[i], ' '))
            words.at[i] = format("\"%s\"", words.at[i]);
    return words.count ? shell_quoted(words_join(&words, " ")) : "...";
}

const char *describe_item(const struct plan *plan, const struct rule *rule)
{
    if (rule->flags & RULE_PRELOAD)
        return format("--preload %s", shell_quoted(entry_value(rule->text)));
    if (rule->kind == ITEM_ALL)
        return "--all";
    if (kind_has_words(rule->kind))
        return format("--%s %s", option_of(rule->kind), describe_words(plan, rule));
    if (rule->kind == ITEM_SET_FROM)
        return format("--set-from %s=%s", name_of_entry(rule->text), describe_words(plan, rule));
    if (rule->kind == ITEM_OUTPUT && rule->flags & RULE_SECRET)
        return "--output (hidden)";
    const char *option = rule->flags & RULE_OPTIONAL ? format("%s-if-known", option_of(rule->kind))
                                                     : option_of(rule->kind);
    const char *text = rule_names_variable(rule) && text_has(rule->text, '=')
                           ? hidden(plan, rule->text, false)
                           : NULL;
    return option ? format("--%s %s", option, text ? text : shell_quoted(rule->text)) : NULL;
}

const char *describe_rule(const struct plan *plan, const struct rule *rule)
{
    struct words parts = {0};
    FOR_EACH_SELECTOR(it, plan, rule)
        words_add(&parts, describe_item(plan, it));
    words_add(&parts, describe_item(plan, rule));
    return words_join(&parts, " ");
}

bool rule_holds_secret(const struct plan *plan, const struct rule *rule)
{
    if (!kind_acts_on_process(rule->kind) && rule->kind != ITEM_SET_FROM)
        return text_has(rule->text, '=') && is_secret(plan, rule->text);
    struct words words = words_of_rule(rule);
    bool holds = rule->flags & RULE_SECRET;
    for (size_t i = 0; i < words.count; i++)
        holds |= is_secret_word(plan, words.at[i]) || follows_secret_option(&words, i);
    return holds;
}

const char *rule_label(const struct rule *rule)
{
    if (kind_has_words(rule->kind) || rule->kind == ITEM_OUTPUT)
        return format("%s --%s", text_has("ao", *option_of(rule->kind)) ? "an" : "a",
                      option_of(rule->kind));
    return name_of_entry(rule->text);
}
