#include "plan/secrets.h"

#include "base/glob.h"
#include "base/names.h"
#include "base/search.h"

/* A harmless word hides the telling one inside it, and no other. */
static const char *const harmless[] = {"TOKENIZER", "KEYBOARD", "KEYMAP",      "KEYTIMEOUT",
                                       "IB_PKEY",   "BYPASS",   "PASSTHROUGH", NULL};
static const char *const telling[] = {"TOKEN", "KEY", "SECRET", "PASS", "CREDENTIAL", NULL};
static const char *const telling_alone[] = {"PWD", "PAT", "CREDS", NULL};
static const char *const in_values[] = {"PRIVATE KEY", "PASSWORD=", ";PWD=", NULL};

/* The size of the word that text begins with, in any case; else 0. */
static size_t word_at(const char *text, const char *const words[])
{
    for (; *words; words++) {
        size_t size = 0;
        while ((*words)[size] &&
               (*words)[size] ==
                   (text[size] >= 'a' && text[size] <= 'z' ? text[size] - 'a' + 'A' : text[size]))
            size++;
        if (!(*words)[size])
            return size;
    }
    return 0;
}

static bool name_tells(struct span name)
{
    for (size_t i = 0, size; i < name.size; i += size ? size : 1) {
        const char *at = name.at + i;
        if ((size = word_at(at, harmless)))
            continue;
        size_t alone = i && at[-1] != '_' ? 0 : word_at(at, telling_alone);
        if (word_at(at, telling) ||
            (alone && (i + alone == name.size || at[alone] == '_') && !span_is(name, "PWD")))
            return true;
    }
    return false;
}

/* As in postgres://user:password@host, or a proxy's user:password@host:port. */
static bool has_password_before_host(const char *value)
{
    for (const char *start = value, *colon = NULL, *at = value; *at; at++) {
        if (*at == '@' && colon && at > colon + 1)
            return start > value || glob_match(span_of("@*:[0-9]*"), span_of(at));
        if (text_after(at, "://"))
            start = (at += 2) + 1, colon = NULL;
        else if (*at == ':' && !colon)
            colon = at;
        else if (text_has(" \t\n", *at) ||
                 (*at == '/' && (!colon || start == value ||
                                 glob_match(span_of(":[0-9]*[0-9]"),
                                            (struct span){colon, (size_t)(at - colon)}))))
            while (at[1] && !text_after(at + 1, "://")) /* a path, after a port or none */
                at++;
    }
    return false;
}

static bool value_tells(const char *value)
{
    for (const char *at = value; *at; at++)
        if (word_at(at, in_values))
            return true;
    return has_password_before_host(value);
}

bool is_secret(const struct plan *plan, const char *text)
{
    const char *aside = text_after(text, ASIDE_PREFIX);
    uint32_t index;
    if (aside)
        text = text_take_number(&aside, &index) ? aside + (*aside == '_') : aside;
    struct span name = entry_name(text);
    if (span_is(name, PRELOAD_VARIABLE)) /* every process's maps show these paths */
        return false;
    bool is_made_of_one = false;
    for (const struct rule *it = plan->rules + plan->count; it != plan->rules;) {
        it--;
        if ((it->kind == ITEM_SECRET || it->kind == ITEM_PUBLIC) &&
            glob_match(span_of(it->text), name))
            return it->kind == ITEM_SECRET;
        is_made_of_one =
            is_made_of_one || (it->flags & RULE_SECRET && entry_has_name(it->text, name));
    }
    if (!name.at[name.size]) /* a plain argument has no name */
        return value_tells(text);
    return is_made_of_one || name_tells(name) || value_tells(entry_value(text)) ||
           (text_has(text, ':') && has_password_before_host(text));
}

/* A path, such as that of a file of keys, is part of other paths without telling a secret. */
bool is_worth_copying(const struct plan *plan, const char *entry)
{
    const char *value = entry_value(entry);
    return span_of(value).size >= MIN_COPIED_SIZE && is_secret(plan, entry) &&
           (*value != '/' || !file_exists(value));
}
