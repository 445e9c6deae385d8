#include "common/describe.h"

#include "common/memory.h"
#include "common/words.h"

static const char *option_of(char kind)
{
    switch (kind) {
    case ITEM_KEEP:
        return "keep";
    case ITEM_SET:
        return "set";
    case ITEM_DEFAULT:
        return "default";
    case ITEM_PREPEND:
        return "prepend";
    case ITEM_APPEND:
        return "append";
    default:
        return "unset";
    }
}

const char *describe_rule(const struct rule *rule, bool with_value)
{
    if (rule->flags & RULE_PRELOAD)
        return format("--preload %s", shell_quoted(entry_value(rule->text)));
    return format("--%s %s", option_of(rule->kind),
                  shell_quoted(with_value ? rule->text : copy_span(entry_name(rule->text))));
}
