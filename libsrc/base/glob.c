#include "base/glob.h"

bool glob_is_pattern(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] == '*' || text.at[i] == '?' || text.at[i] == '[')
            return true;
    return false;
}

/* The size of the element at pattern.at[start] if it matches byte, else 0. */
static size_t match_element(struct span pattern, size_t start, unsigned char byte)
{
    const unsigned char *at = (const unsigned char *)pattern.at;
    if (at[start] != '[')
        return at[start] == '?' || at[start] == byte;

    size_t first = start + 1;
    bool negated = first < pattern.size && (at[first] == '!' || at[first] == '^');
    first += negated;
    bool found = false;
    for (size_t i = first; i < pattern.size; i++) {
        if (at[i] == ']' && i > first)
            return found != negated ? i + 1 - start : 0;
        unsigned char low = at[i];
        if (i + 2 < pattern.size && at[i + 1] == '-' && at[i + 2] != ']')
            i += 2;
        found |= byte >= low && byte <= at[i];
    }
    return byte == '[';
}

/* Goes back only to the latest star, so it needs neither recursion nor exponential time. */
bool glob_match(struct span pattern, struct span text)
{
    size_t in_pattern = 0, in_text = 0, after_star = 0, star_covers = 0;
    while (in_text < text.size) {
        size_t size = 0;
        if (in_pattern < pattern.size && pattern.at[in_pattern] == '*') {
            after_star = ++in_pattern;
            star_covers = in_text;
            continue;
        }
        if (in_pattern < pattern.size)
            size = match_element(pattern, in_pattern, (unsigned char)text.at[in_text]);
        if (size) {
            in_pattern += size;
            in_text++;
        } else if (after_star) {
            in_pattern = after_star;
            in_text = ++star_covers;
        } else {
            return false;
        }
    }
    while (in_pattern < pattern.size && pattern.at[in_pattern] == '*')
        in_pattern++;
    return in_pattern == pattern.size;
}

static bool may_begin_alike(const char *pattern, struct span text)
{
    return !text.size || *pattern == *text.at || *pattern == '*' || *pattern == '?' ||
           *pattern == '[';
}

bool set_has(glob_set set, struct span text)
{
    while (set && *set && !(may_begin_alike(*set, text) && glob_match(span_of(*set), text)))
        set++;
    return set && *set;
}

bool names_have(const flat_name *names, struct span text)
{
    while (names && **names &&
           !(may_begin_alike(*names, text) && glob_match(span_of(*names), text)))
        names++;
    return names && **names;
}
