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

bool is_shell(struct span program_name)
{
    return IS_ANY(program_name, "sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish");
}
