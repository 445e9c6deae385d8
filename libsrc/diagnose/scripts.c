/*
 * A shell or an interpreter takes all variables at once, so no hook sees which it needs. The names
 * that its script spells out are the next best evidence.
 */
#include "base/names.h"
#include "base/proc.h"
#include "base/search.h"
#include "diagnose/evidence.h"
#include "diagnose/reads.h"

enum {
    MAX_SCRIPT_SIZE = 1 << 20
};

/* As in $NAME, ${NAME}, $ENV{NAME} and environ["NAME"]. */
static void scan_line(const char *line, void *context)
{
    (void)context;
    while (text_has(" \t", *line))
        line++;
    for (const char *at = line; *line != '#' && *at; at++) {
        struct span name = identifier_at(text_has("${'\"", *at) ? at + 1 : "");
        if (name.size && (*at == '$' || *at == '{' || name.at[name.size] == *at))
            note_named_variable(name);
        at += name.size;
    }
}

/* Only glibc gives a constructor the arguments. */
__attribute__((constructor(ARRIVAL_PRIORITY + 2))) static void scan_script(int argc, char **argv)
{
    static char buffer[LINE_BUFFER_SIZE];
    if (!self.node || !runs_on_glibc() || argc < 2 || !hides_reads(span_of(text_base_name(*argv))))
        return;
    size_t first = script_place((const char *const *)argv, (size_t)argc);
    if (!first)
        return;
    int64_t size = regular_file_size(argv[first]);
    if (size < 0)
        scan_line(argv[first], NULL); /* the text after -c */
    else if (size <= MAX_SCRIPT_SIZE)
        read_lines(argv[first], buffer, scan_line, NULL);
}
