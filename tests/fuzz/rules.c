/* What users write: placeholders, rank sets, host lists, limits, env files and MCA files. */
#include "base/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/template.h"
#include "common/wrapper.h"
#include "fuzz.h"
#include "plan/rankset.h"
#include "run/envfile.h"
#include "run/mcafile.h"

static const char *look_up(const char *name, void *context)
{
    (void)context;
    return text_after(name, "env.") ? "-9223372036854775808,b" : *name == 'r' ? "0" : "-1";
}

void fuzz_placeholders(const char *text)
{
    struct words words = {0};
    template_fill(text, NULL, NULL);
    template_fill(text, look_up, NULL);
    wrapper_split(text, &words);
    if (wrapper_unpack(wrapper_pack(&words)).count != words.count)
        __builtin_trap();
    wrapper_unpack(text);
    if (!text_equal(template_fill(template_of_text(text), NULL, NULL).text, text))
        __builtin_trap();
}

void fuzz_rank_set(const char *text)
{
    const char *place;
    struct limit limit;
    host_list_has(text, span_of("node07.site"));
    limit_read(text, &limit);
    if (!rank_set_fault(text, &place) && !rank_set_has(text, rank_set_lowest(text, 1), 1))
        __builtin_trap();
}

void fuzz_env_file(const char *text)
{
    add_env_text(&(struct request){0},
                 &(struct text_file){"file", "/", .text = format("%s\n", text)});
}

void fuzz_mca_file(const char *text)
{
    add_mca_text(&(struct request){0},
                 &(struct text_file){"file", "/", .text = format("%s\n", text)});
}
