#include "bridges/slurm/export.h"

#include <string.h>
#include <strings.h>

#include "base/names.h"
#include "base/special.h"
#include "common/memory.h"
#include "launch/trace.h"

enum {
    MAX_NAME_SIZE = 255
};

static bool is_keyword(const char *word)
{
    return !strcasecmp(word, "ALL") || !strcasecmp(word, "NONE") || !strcasecmp(word, "NIL");
}

/* A comma within quotes does not split. */
static const char *take_item(const char **rest)
{
    const char *start = *rest, *at = start;
    for (char quote = '\0'; *at && (quote || *at != ','); at++)
        if (quote ? *at == quote : text_has("'\"", *at))
            quote = (char)(quote ? '\0' : *at);
    *rest = at + (*at != '\0');
    return copy_span((struct span){start, (size_t)(at - start)});
}

static const char *unquoted(const char *item)
{
    size_t size = strlen(item);
    bool is_quoted = size >= 2 && text_has("'\"", item[0]) && item[size - 1] == item[0];
    return is_quoted ? copy_span((struct span){item + 1, size - 2}) : item;
}

struct export_list export_parse(const char *value, bool stops_at_none)
{
    struct export_list list = {0};
    for (const char *rest = value ? value : "ALL"; *rest;) {
        const char *typed = take_item(&rest), *item = unquoted(typed);
        if (stops_at_none && !strcasecmp(item, "NONE"))
            break;
        list.has_all |= !strcasecmp(item, "ALL");
        list.names_preload |= text_equal(item, PRELOAD_VARIABLE);
        if (text_after(item, PRELOAD_VARIABLE "="))
            list.preload = entry_value(item);
        else if (*item)
            words_add(&list.items, typed);
        if (text_has(item, '='))
            words_add(&list.assigned, item);
    }
    return list;
}

void export_note(const char *source, const char *value)
{
    if (value && !export_parse(value, true).has_all) /* a list can hold values */
        trace_note(TAG_OPTION, format("%s=%s", source, is_keyword(value) ? value : "..."));
}

const char *export_option(const struct export_list *list, const struct words *entries)
{
    struct words items = {0};
    for (size_t i = 0; i < entries->count; i++)
        words_add(&items, copy_span(entry_name(entries->at[i])));
    words_add_all(&items, words_vector(&list->items));
    return format("--export=%s", words_join(&items, ","));
}

static bool slurm_would_spoil(struct span name)
{
    return name_is_local(name) || name.size > MAX_NAME_SIZE || is_keyword(copy_span(name)) ||
           strpbrk(copy_span(name), ",'\"");
}

struct words export_load(struct launch *launch, struct payload *payload,
                         const struct export_list *list, struct words *packed)
{
    struct words entries = {0};
    for (size_t i = 0; i < payload->values.count; i++) {
        const char *entry = payload->values.at[i];
        if (text_after(entry, "SLURM")) /* these always cross, and are Slurm's to set */
            continue;
        if (!slurm_would_spoil(entry_name(entry)))
            words_add(&entries, entry);
        else if (!env_get(&list->assigned, copy_span(entry_name(entry))))
            words_add(packed, entry);
    }
    if (list->preload)
        words_add(packed, format(PRELOAD_VARIABLE "=%s", list->preload));
    else if (launch->view.plan.observes && !list->has_all && !list->names_preload)
        words_add(packed, PRELOAD_VARIABLE); /* the user's entries would not have crossed */

    payload->state.flags |= STATE_CROSSED;
    struct words own = payload_own_entries(launch, payload, packed);
    launch_take_payload(launch, payload, &own);
    words_add_all(&entries, words_vector(&own));
    words_add(&entries, format(PRELOAD_VARIABLE "=%s", env_get(&launch->env, PRELOAD_VARIABLE)));
    return entries;
}
