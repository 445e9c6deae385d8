#include "base/names.h"

#include "base/glob.h"

bool name_is_reserved(struct span name)
{
    return text_after(name.at, "ENVPROP_") && !span_is(name, "ENVPROP_CONFIG");
}

bool library_goes_first(const char *path)
{
    return IS_ANY(span_of(text_base_name(path)), "lib[almt]san.so*", "libhwasan.so*",
                  "libclang_rt.*san*");
}

bool name_looks_secret(struct span name)
{
    return IS_ANY(name, "*[Tt][Oo][Kk][Ee][Nn]*", "*[Kk][Ee][Yy]*", "*[Ss][Ee][Cc][Rr][Ee][Tt]*",
                  "*[Pp][Aa][Ss][Ss]*");
}

bool assigns_secret(const char *word)
{
    return text_has(word, '=') && name_looks_secret(entry_name(word));
}

bool template_reads_secret(const char *template)
{
    struct span word;
    while (text_next_word(&template, "%{}[]() \t+-*/:", &word))
        if (text_after(word.at, "env.") && name_looks_secret(word))
            return true;
    return false;
}

bool is_shell(struct span program_name)
{
    return IS_ANY(program_name, "sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish");
}
