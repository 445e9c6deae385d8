#include "helper/bridges/ssh/script.h"

#include "base/glob.h"
#include "base/names.h"
#include "common/memory.h"
#include "helper/step/recording.h"

struct script {
    struct words values, unset, prepended, appended, own;
    const char *library;
    const char *complaint;
};

/* Shells refuse these or act on them, so they go round the shell. */
enum fate script_fate(const char *entry)
{
    return shells_take(entry_name(entry)) ? FATE_PLAIN : FATE_PACKED;
}

static const char *write_script(const struct script *script, const struct dialect *dialect)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    struct span preload = span_of(PRELOAD_VARIABLE);
    write_each(out, dialect, dialect->unset, &script->unset);
    write_each(out, dialect, dialect->prepend, &script->prepended);
    write_each(out, dialect, dialect->append, &script->appended);
    write_form(out, dialect, dialect->if_readable, preload, script->library);
    write_form(out, dialect, dialect->append, preload, script->library);
    write_each(out, dialect, dialect->set, &script->own);
    write_form(out, dialect, dialect->otherwise_run, preload, script->complaint);
    write_each(out, dialect, dialect->set, &script->values);
    return writer_close(&writer);
}

static void add_preloads(struct script *script, const char *preload)
{
    struct words entries = words_split(preload, ": ");
    for (size_t i = 0; i < entries.count; i++)
        if (!text_equal(entries.at[i], script->library))
            words_add(library_goes_first(entries.at[i]) ? &script->prepended : &script->appended,
                      format(PRELOAD_VARIABLE "=%s", entries.at[i]));
}

/* Only that host can fill in their placeholders, and the command's own text may use them. */
static const char *code_for_host_rules(const struct plan *plan, const struct dialect *dialect)
{
    bool has_any = false;
    FOR_EACH_RULE(it, plan)
        has_any |= kind_is_rule(it->kind) && it->scope == SCOPE_HOST;
    if (!has_any)
        return "";
    struct writer writer;
    FILE *out = writer_open(&writer);
    const char *arguments = format(HELPER_FOR_SHELL " %c %s", dialect->letter, dialect->pid);
    write_form(out, dialect, dialect->if_readable, span_of(""), plan->helper);
    fprintf(out, "%s\n", code_to_obey(dialect, plan->helper, arguments));
    write_form(out, dialect, dialect->otherwise_run, span_of(""), ":");
    return writer_close(&writer);
}

const char *script_for(const struct crossing *crossing, char letter, bool is_for_user,
                       const char *last)
{
    const char *library = crossing->hop->view.plan.library;
    struct script script = {
        {0},
        {0},
        crossing->prepended,
        crossing->appended,
        crossing->own,
        library,
        code_for_notice(format("%s is missing; %s", library, without_library(crossing)))};
    struct words locales = {0}; /* a new one changes how the shell reads the bytes that follow */
    for (char *const *it = words_vector(&crossing->plain); *it; it++)
        words_add(IS_ANY(entry_name(*it), "LANG", "LC_*") ? &locales : &script.values, *it);
    words_add_all(&script.values, words_vector(&locales));
    for (char *const *it = words_vector(&crossing->unset); *it; it++)
        if (shells_take(span_of(*it)))
            words_add(&script.unset, *it);
    add_preloads(&script, crossing->preload);
    const struct dialect *dialect = dialect_of(letter);
    const char *rules = is_for_user ? code_for_host_rules(&crossing->hop->view.plan, dialect) : "";
    const char *functions = is_for_user && letter == DIALECT_SH
                                ? functions_code(&crossing->packed, &crossing->unset)
                                : "";
    return format("%s%s%s%s%s\n%s", dialect->hush, write_script(&script, dialect), rules, functions,
                  last, dialect->unhush);
}
