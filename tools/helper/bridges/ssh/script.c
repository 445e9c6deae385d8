#include "helper/bridges/ssh/script.h"

#include "base/glob.h"
#include "base/names.h"
#include "common/limits.h"
#include "common/memory.h"

/* In these, \1 stands for a name and \2 for a quoted text. */
struct dialect {
    void (*quote)(FILE *out, const char *text);
    const char *set, *unset;
    const char *prepend;
    const char *append;
    const char *if_readable;
    const char *otherwise_say;
    const char *hush, *unhush; /* a start-up file may have turned tracing on */
};

struct script {
    struct words values, unset, prepended, appended, own;
    const char *library;
    const char *complaint;
};

static void quote_for_sh(FILE *out, const char *text)
{
    fputs(shell_quoted(text), out);
}

static void quote_for_csh(FILE *out, const char *text)
{
    fputc('\'', out);
    for (; *text; text++) {
        if (text_has("'\\!", *text))
            fprintf(out, "'\\%c'", *text);
        else
            fprintf(out, *text == '\n' ? "\\%c" : "%c", *text);
    }
    fputc('\'', out);
}

static void quote_for_fish(FILE *out, const char *text)
{
    fputs("''", out);
    for (; *text; text++) {
        bool is_plain = is_identifier((struct span){text, 1}) || text_has("0123456789./-", *text);
        fprintf(out, is_plain ? "%c" : "\\X%02x", (unsigned char)*text);
    }
}

static const struct dialect dialects[] = {
    {
        quote_for_sh,
        "export \1=\2\n",
        "unset -v \1\n",
        "\1=\2${\1:+:$\1}; export \1\n",
        "\1=${\1:+$\1:}\2; export \1\n",
        "if test -r \2; then\n",
        "else printf '%s\\n' \2 >&2; fi\n",
        "", /* the prefix has to do that, for eval itself is traced */
        SH_UNHUSH,
    },
    {
        quote_for_csh,
        "setenv \1 \2\n",
        "unsetenv \1\n",
        "if ( ! $?\1 ) setenv \1\nif ( x${\1:q} != x ) setenv \1 :${\1:q}\nsetenv \1 \2${\1:q}\n",
        "if ( ! $?\1 ) setenv \1\nif ( x${\1:q} != x ) setenv \1 ${\1:q}:\nsetenv \1 ${\1:q}\2\n",
        "if ( -r \2 ) then\n",
        "else\n/bin/sh -c 'printf \"%s\\n\" \"$0\" >&2' \2\nendif\n",
        "set " SAVED_FLAGS "=$?echo$?verbose; unset echo verbose\n",
        "if ( $" SAVED_FLAGS " =~ ?1 ) set verbose\nif ( $" SAVED_FLAGS
        " =~ 1? ) set echo\nunset " SAVED_FLAGS "\n",
    },
    {
        quote_for_fish,
        "set -gx \1 \2\n",
        "set -eg \1\n",
        "if test -n \"$\1\"; set -gx \1 \2:\"$\1\"; else; set -gx \1 \2; end\n",
        "if test -n \"$\1\"; set -gx \1 \"$\1\":\2; else; set -gx \1 \2; end\n",
        "if test -r \2\n",
        "else; printf '%s\\n' \2 >&2; end\n",
        "set -l fish_trace\n",
        "",
    },
};

/* Shells refuse these or act on them, so they go round the shell. */
enum fate script_fate(const char *entry)
{
    return shells_take(entry_name(entry)) ? FATE_PLAIN : FATE_PACKED;
}

static void write_form(FILE *out, const struct dialect *dialect, const char *form, struct span name,
                       const char *text)
{
    for (; *form; form++) {
        if (*form == '\1')
            fwrite(name.at, 1, name.size, out);
        else if (*form == '\2')
            dialect->quote(out, text);
        else
            fputc(*form, out);
    }
}

static void write_each(FILE *out, const struct dialect *dialect, const char *form,
                       const struct words *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        write_form(out, dialect, form, entry_name(entries->at[i]), entry_value(entries->at[i]));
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
    write_form(out, dialect, dialect->otherwise_say, preload, script->complaint);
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

/* The first program that the shell starts gets them anyway, and tells of a hard limit. */
static const char *limits_code(const struct plan *plan, const struct dialect *dialect)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    struct limit limit;
    FOR_EACH_RULE(it, plan) {
        if (it->kind != ITEM_LIMIT || it->scope != SCOPE_HOST || it->is_on_hosts ||
            !limit_read(it->text, &limit))
            continue;
        if (limit.kind->resource == RESOURCE_UMASK)
            fprintf(out, "umask %03o\n", (unsigned)limit.value);
        else
            write_form(out, dialect, "test -x \2 && \2 " HELPER_LIMIT " \1\n",
                       span_of(limit_text(limit)), plan->helper);
    }
    return writer_close(&writer);
}

const char *script_for(const struct crossing *crossing, const char *host, char letter,
                       bool is_for_user, const char *last)
{
    const char *library = crossing->hop->view.plan.library;
    struct script script = {
        {0},
        {0},
        crossing->prepended,
        crossing->appended,
        crossing->own,
        library,
        format("envprop: %s: %s is missing; %s", host, library, without_library(crossing))};
    struct words locales = {0}; /* a new one changes how the shell reads the bytes that follow */
    for (char *const *it = words_vector(&crossing->plain); *it; it++)
        words_add(IS_ANY(entry_name(*it), "LANG", "LC_*") ? &locales : &script.values, *it);
    words_add_all(&script.values, words_vector(&locales));
    for (char *const *it = words_vector(&crossing->unset); *it; it++)
        if (shells_take(span_of(*it)))
            words_add(&script.unset, *it);
    add_preloads(&script, crossing->preload);
    const struct dialect *dialect = &dialects[letter == DIALECT_SH    ? 0
                                              : letter == DIALECT_CSH ? 1
                                                                      : 2];
    const char *limits = is_for_user ? limits_code(&crossing->hop->view.plan, dialect) : "";
    const char *functions = is_for_user && letter == DIALECT_SH
                                ? functions_code(&crossing->packed, &crossing->unset)
                                : "";
    return format("%s%s%s%s%s\n%s", dialect->hush, limits, write_script(&script, dialect),
                  functions, last, dialect->unhush);
}
