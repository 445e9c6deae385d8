#include "base/names.h"

#include "base/glob.h"

bool name_is_canary(struct span name)
{
    const size_t size = sizeof CANARY_SUFFIX - 1;
    return name.size > size &&
           span_is((struct span){name.at + name.size - size, size}, CANARY_SUFFIX);
}

bool name_is_reserved(struct span name)
{
    return (text_after(name.at, "ENVPROP_") && !span_is(name, "ENVPROP_CONFIG")) ||
           name_is_canary(name);
}

bool name_is_of_chain(struct span name)
{
    return name_is_reserved(name) && !span_is(name, DISABLE_VARIABLE);
}

bool is_identifier(struct span name)
{
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.at[i];
        bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
        if (!is_letter && byte != '_' && (!i || byte < '0' || byte > '9'))
            return false;
    }
    return name.size;
}

bool library_goes_first(const char *path)
{
    return IS_ANY(span_of(text_base_name(path)), "lib[almt]san.so*", "libhwasan.so*",
                  "libclang_rt.*san*");
}

bool is_shell(struct span program_name)
{
    return IS_ANY(program_name, "sh", "bash", "dash", "ash", "ksh", "ksh93", "mksh", "zsh", "csh",
                  "tcsh", "fish");
}

bool hides_reads(struct span program_name)
{
    return is_shell(program_name) ||
           IS_ANY(program_name, "python*", "perl*", "ruby*", "java", "node", "tclsh*");
}

bool is_own_library(struct span path)
{
    return span_is(span_base_name(path), LIBRARY_FILE) ||
           span_is(span_base_name(path), DIAGNOSING_FILE);
}

struct span library_stem(const char *path)
{
    const char *name = text_base_name(path), *version = text_find(name, ".so.");
    return version ? (struct span){name, (size_t)(version - name) + sizeof ".so" - 1}
                   : span_of(name);
}
