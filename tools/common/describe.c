#include "common/describe.h"

#include "base/names.h"
#include "common/memory.h"
#include "common/wrapper.h"

static const char *option_of(char kind)
{
    static const char *const options[128] = {
        [ITEM_KEEP] = "keep",         [ITEM_SET] = "set",
        [ITEM_DEFAULT] = "default",   [ITEM_PREPEND] = "prepend",
        [ITEM_APPEND] = "append",     [ITEM_UNSET] = "unset",
        [ITEM_RANKS] = "ranks",       [ITEM_LOCAL_RANKS] = "local-ranks",
        [ITEM_PROGRAM] = "program",   [ITEM_HOSTS] = "hosts",
        [ITEM_LAUNCHER] = "launcher", [ITEM_RANK_ENV] = "rank-env",
        [ITEM_SIZE_ENV] = "size-env", [ITEM_LOCAL_RANK_ENV] = "local-rank-env",
    };
    return options[kind & 127];
}

/* NULL unless it is NAME=VALUE and the name looks secret. */
static const char *hidden(const char *entry)
{
    return assigns_secret(entry) ? format("%s=(hidden)", name_of_entry(entry)) : NULL;
}

const char *describe_item(const struct rule *rule)
{
    if (rule->flags & RULE_PRELOAD)
        return format("--preload %s", shell_quoted(entry_value(rule->text)));
    if (rule->kind == ITEM_WRAP) {
        struct words words = wrapper_unpack(rule->text);
        for (size_t i = 0; i < words.count; i++)
            if (hidden(words.at[i]))
                words.at[i] = hidden(words.at[i]);
            else if (!*words.at[i] || text_has(words.at[i], ' '))
                words.at[i] = format("\"%s\"", words.at[i]);
        return format("--wrap %s", shell_quoted(words_join(&words, " ")));
    }
    const char *option = rule->flags & RULE_OPTIONAL ? "set-if-known" : option_of(rule->kind);
    const char *text = hidden(rule->text);
    return option ? format("--%s %s", option, text ? text : shell_quoted(rule->text)) : NULL;
}

const char *describe_rule(const struct plan *plan, const struct rule *rule)
{
    struct words parts = {0};
    FOR_EACH_SELECTOR(it, plan, rule)
        words_add(&parts, describe_item(it));
    words_add(&parts, describe_item(rule));
    return words_join(&parts, " ");
}
