#include "run/mcafile.h"

#include <search.h>
#include <string.h>

#include "base/glob.h"
#include "common/memory.h"
#include "run/rules.h"

#define BLANKS " \t"

struct parameters {
    struct directive *at;
    size_t count;
};

/* The value is the rest of the line: Open MPI keeps quotes and a trailing "# text" in it. */
static void add_parameter(struct parameters *parameters, struct origin origin, const char *name,
                          const char *value)
{
    if (!*name || glob_match(span_of("*[!A-Za-z0-9_.-]*"), span_of(name)))
        fail("%s: '%s' is not a parameter's name", origin.where, name);
    if (text_equal(name, "mca_base_env_list")) {
        notice("warning: %s: %s is left out, as it does not work from the environment; give its "
               "variables to envprop-run with -x",
               origin.where, name);
        return;
    }
    struct directive given = {
        .kind = ITEM_DEFAULT, .text = format("OMPI_MCA_%s=%s", name, value), .origin = origin};
    /* Open MPI 4 pastes these variables into a shell command, unescaped. */
    if (strpbrk(value, "\"$`\\!"))
        given.flags = RULE_IN_RANK;
    APPEND(parameters->at, parameters->count, given);
}

static void read_line(struct request *request, struct parameters *parameters, const char *line,
                      struct origin origin)
{
    struct span first = {line, strcspn(line, BLANKS)};
    const char *rest = trimmed(span_of(line + first.size));
    if (IS_ANY(first, "-x", "--x")) {
        add_keep(request, (struct directive){.kind = ITEM_KEEP, .text = rest, .origin = origin});
    } else if (IS_ANY(first, "-mca", "--mca")) {
        struct span name = {rest, strcspn(rest, BLANKS)};
        const char *value = trimmed(span_of(rest + name.size));
        if (IS_ANY(span_of(value), "\"*\"", "'*'"))
            value = copy_span((struct span){value + 1, strlen(value) - 2});
        add_parameter(parameters, origin, copy_span(name), value);
    } else if (text_has(line, '=')) {
        if (IS_ANY(span_of(trimmed(span_of(entry_value(line)))), "*[\"']", "*#*"))
            notice("warning: %s: quotes and \"# text\" are part of the value, as Open MPI reads it",
                   origin.where);
        add_parameter(parameters, origin, trimmed(entry_name(line)),
                      trimmed(span_of(entry_value(line))));
    } else {
        fail("%s: expected name = value", origin.where);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strncmp(left, right, entry_name(left).size + 1);
}

/* The last setting in a file wins, but the first --default would. */
static void add_last_settings(struct request *request, struct parameters *parameters)
{
    void *seen = NULL;
    for (size_t i = parameters->count; i-- > 0;) {
        const char *const *first = tsearch(parameters->at[i].text, &seen, compare_names);
        if (first && *first != parameters->at[i].text)
            parameters->at[i].text = NULL;
    }
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->at[i].text)
            request_add(request, parameters->at[i]);
}

void add_mca_text(struct request *request, const struct text_file *file)
{
    struct parameters parameters = {0};
    struct lines lines = {.file = file, .at = file->text};
    for (const char *at = file->text; *(at += strspn(at, BLANKS "\n"));) {
        struct span line = {at, strcspn(at, "\n")};
        if (text_after(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                fail("%s: this comment is not closed", lines_origin(&lines, at).where);
            line.size = (size_t)(end + 2 - at);
        } else if (*at != '#' && !text_after(at, "//")) {
            read_line(request, &parameters, copy_span(line), lines_origin(&lines, at));
        }
        at += line.size;
    }
    add_last_settings(request, &parameters);
}

void add_mca_file(struct request *request, struct directive given)
{
    struct text_file file = text_file_read(&given.origin, given.text);
    add_mca_text(request, &file);
}
