#include "helper/bridges/ssh/settings.h"

#include "common/io.h"
#include "helper/bridges/driver.h"

struct words ssh_settings(const struct hop *hop, const struct ssh_call *call, const char *command)
{
    struct words argv = {0}, env = env_without_chain(&hop->env);
    WORDS_ADD(&argv, hop->argv.at[0], "-G");
    ssh_call_spell(call, "", &argv);
    if (command && *command == '-')
        words_add(&argv, "--");
    WORDS_ADD(&argv, command);
    struct words settings = words_split(output_of(hop->path, &argv, &env), "\n");
    return *setting(&settings, "hostname") ? settings : (struct words){0};
}

const char *setting(const struct words *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *rest = text_after(settings->at[i], name);
        if (rest && *rest == ' ')
            return rest + 1;
    }
    return "";
}

bool setting_is_on(const struct words *settings, const char *name)
{
    return IS_ANY(span_of(setting(settings, name)), "yes", "true", "force");
}
