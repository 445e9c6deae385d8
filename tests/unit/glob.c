#include <fnmatch.h>
#include <string.h>

#include "base/glob.h"
#include "support.h"

Test(glob, agrees_with_fnmatch)
{
    static const char *const pieces[] = {"a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "_"};
    for (int round = 0; round < 20000; round++) {
        const char *pattern = "", *text = random_text("abc_]", 6);
        for (unsigned left = random_below(6); left > 0; left--)
            pattern = format("%s%s", pattern, pieces[random_below(9)]);
        if (glob_match(span_of(pattern), span_of(text)) != !fnmatch(pattern, text, 0))
            cr_assert_fail("'%s' on '%s'", pattern, text);
    }
}

Test(glob, is_quick_with_many_stars, .timeout = 30)
{
    char *text = memset(allocate(5001), 'a', 5000);
    cr_assert_not(glob_match(span_of("*a*a*a*a*a*a*a*a*a*a*a*a*b"), span_of(text)));
}
