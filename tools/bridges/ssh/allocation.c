#include "bridges/ssh/allocation.h"

#include <ctype.h>
#include <string.h>

#include "common/io.h"

#define MAX_HOST_FILE_SIZE ((size_t)64 << 20)

/* ranges is what follows "["; digits has the width of its range's first number, or more. */
static bool in_ranges(const char *ranges, struct span digits)
{
    const char *at = digits.at;
    uint32_t number = 0, low, high;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (uint32_t)(at[i] - '0');
    for (at = ranges;; at++) {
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

/* A short name matches its full one, unless that is an address. */
static bool matches(const char *pattern, const char *host)
{
    bool is_short = !text_has(host, '.') && !isdigit((unsigned char)*host);
    while (*pattern && !text_has(is_short ? "., \t\r\n" : ", \t\r\n", *pattern)) {
        if (*pattern != '[') {
            if (tolower((unsigned char)*pattern++) != tolower((unsigned char)*host++))
                return false;
            continue;
        }
        struct span digits = {host, strspn(host, "0123456789")};
        if (!digits.size || digits.size > 9 || !in_ranges(pattern + 1, digits))
            return false;
        host += digits.size;
        pattern += strcspn(pattern, "]");
        pattern += *pattern != '\0';
    }
    return !*host;
}

bool allocation_has(const char *allocation, const char *host)
{
    bool is_file = allocation[0] == '/', in_brackets = false;
    const char *list = is_file ? read_file(allocation, MAX_HOST_FILE_SIZE).at : allocation;
    for (const char *at = list; at && *at; at++) {
        bool begins_name = at == list || (at[-1] == (is_file ? '\n' : ',') && !in_brackets);
        if (begins_name && *host && matches(at, host))
            return true;
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    }
    return false;
}
