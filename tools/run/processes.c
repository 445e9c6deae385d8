#include "run/processes.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/template.h"
#include "run/spelling.h"
#include "run/variables.h"

_Noreturn static void refuse_limit_name(const struct directive *given)
{
    struct words names = {0};
    for (const struct limit_kind *it = limit_kinds; it->name; it++)
        words_add(&names, it->name);
    const char *name = name_of_entry(given->text), *meant = likely_word(name, &names);
    fail("%s: '%s' is no limit%s", given->origin.where, name,
         meant ? suggestion(meant) : format("; there are: %s", words_join(&names, " ")));
}

void add_limit(struct request *request, struct directive given)
{
    struct limit limit;
    bool is_valid = limit_read(given.text, &limit);
    if (!limit.kind)
        refuse_limit_name(&given);
    if (!text_has(given.text, '='))
        limit.value = limit_present(limit.kind);
    else if (!is_valid)
        fail("%s: '%s' is not %s", given.origin.where, entry_value(given.text),
             limit.kind->resource == RESOURCE_UMASK ? "an octal mask, such as 022"
             : limit.kind->is_in_bytes ? "a number of bytes, such as 65536 or 64M, or 'unlimited'"
                                       : "a number, or 'unlimited'");
    given.text = limit_text(limit);
    request_add(request, given);
}

void add_output(struct request *request, struct directive given)
{
    if (!*text_base_name(given.text))
        fail("%s: '%s' names no file; did you mean '%s%%{rank}'?", given.origin.where, given.text,
             given.text);
    struct filled checked = check_template(request, &given, given.text);
    const char *path = checked.has_placeholders ? given.text : checked.text;
    /* The ranks may start in another folder. */
    if (*path != '/' && !(checked.has_placeholders && text_after(path, "%{env."))) {
        const char *folder = path_from(&given.origin, "");
        path = format("%s%s", checked.has_placeholders ? template_of_text(folder) : folder, path);
    }
    given.text = path;
    given.flags |= request_selects_program(request) ? 0 : RULE_IN_RANK;
    request_add(request, given);
}
