#include "base/hostlist.h"

#include "base/glob.h"

enum {
    MAX_DIGITS = 9
};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static struct span after(struct span text, size_t size)
{
    return (struct span){text.at + size, text.size - size};
}

static struct span before(struct span text, char end)
{
    size_t size = 0;
    while (size < text.size && text.at[size] != end)
        size++;
    return (struct span){text.at, size};
}

bool host_list_next(const char **list, struct span *pattern)
{
    const char *at = *list;
    while (*at && text_has(", ", *at))
        at++;
    pattern->at = at;
    for (bool in_brackets = false; *at && (in_brackets || !text_has(", ", *at)); at++)
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    pattern->size = (size_t)(at - pattern->at);
    *list = at;
    return pattern->size;
}

/* ranges is what follows "["; digits has the width of its range's first number, or more. */
static bool in_ranges(const char *ranges, struct span digits)
{
    uint32_t number = 0, low, high;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (uint32_t)(digits.at[i] - '0');
    for (const char *at = ranges;; at++) {
        const char *start = at;
        if (!text_take_number(&at, &low))
            return false;
        size_t width = (size_t)(at - start);
        high = low;
        if (*at == '-' && (at++, !text_take_number(&at, &high)))
            return false;
        if (number >= low && number <= high &&
            (digits.size == width || (digits.size > width && digits.at[0] != '0')))
            return true;
        if (*at != ',')
            return false;
    }
}

/* How much of host the pattern's first element matches; 0 for nothing. */
static size_t match_element(struct span element, struct span host)
{
    if (element.size == 1)
        return *element.at == '?' || (*element.at | ' ') == (*host.at | ' ');
    if (!is_digit(element.at[1]))
        return glob_match(element, (struct span){host.at, 1});
    size_t size = 0;
    while (size < host.size && is_digit(host.at[size]))
        size++;
    return size <= MAX_DIGITS && in_ranges(element.at + 1, (struct span){host.at, size}) ? size : 0;
}

/* Like glob_match, but a bracket of numbers stands for a whole number. */
static bool matches_whole(struct span pattern, struct span host)
{
    struct span after_star = {0}, star_end = {0};
    while (host.size) {
        size_t element = pattern.size && *pattern.at == '[' ? before(pattern, ']').size + 1 : 1;
        size_t size =
            element <= pattern.size ? match_element((struct span){pattern.at, element}, host) : 0;
        if (pattern.size && *pattern.at == '*') {
            after_star = pattern = after(pattern, 1);
            star_end = host;
        } else if (size) {
            pattern = after(pattern, element);
            host = after(host, size);
        } else if (after_star.at) {
            pattern = after_star;
            host = star_end = after(star_end, 1);
        } else {
            return false;
        }
    }
    while (pattern.size && *pattern.at == '*')
        pattern = after(pattern, 1);
    return !pattern.size;
}

bool host_matches(struct span pattern, struct span host)
{
    if (!host.size)
        return false;
    /* An address has no short name, and "*.site" says nothing of one. */
    struct span name = before(pattern, '.');
    bool is_short = before(host, '.').size == host.size && !is_digit(*host.at);
    return matches_whole(is_short && !span_is(name, "*") ? name : pattern, host);
}

bool host_list_has(const char *list, struct span host)
{
    for (struct span pattern; host_list_next(&list, &pattern);)
        if (host_matches(pattern, host))
            return true;
    return false;
}
