#include "run/config.h"

#include <libconfig.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "run/installation.h"
#include "run/options.h"
#include "run/textfile.h"

/* Added to each file's end. libconfig drops the rest of a file silently after an unclosed comment
 * or string, and then this is missing. */
#define END_KEY "envprop-end-of-file"

enum {
    MAX_FILE_DEPTH = 8,
    MAX_FILES = 256,
};

static struct origin origin_of(const struct text_file *file, const config_setting_t *setting)
{
    return text_file_origin(file, config_setting_source_line(setting));
}

static void apply_value(struct request *request, const struct option_row *row,
                        const config_setting_t *setting, struct origin origin)
{
    const char *value = config_setting_get_string(setting);
    if (!row->value_name && config_setting_type(setting) != CONFIG_TYPE_BOOL)
        fail("%s: %s takes true or false", origin.where, row->name);
    if (row->value_name && !value)
        fail("%s: %s takes a string in double quotes, or a list of them", origin.where, row->name);
    if (value || config_setting_get_bool(setting))
        option_apply(request, row, format("%s", value ? value : ""), origin);
}

static void apply_setting(struct request *request, const struct text_file *file,
                          const config_setting_t *setting)
{
    const char *key = config_setting_name(setting);
    const struct option_row *row = option_for_key(key);
    if (!row)
        fail("%s: unknown key '%s'; did you mean '%s'?", origin_of(file, setting).where, key,
             nearest_key(key));
    if (!config_setting_is_array(setting) && !config_setting_is_list(setting)) {
        apply_value(request, row, setting, origin_of(file, setting));
        return;
    }
    for (int i = 0; i < config_setting_length(setting); i++) {
        const config_setting_t *element = config_setting_get_elem(setting, (unsigned)i);
        apply_value(request, row, element, origin_of(file, element));
    }
}

/* libconfig would search the working directory, and exits if it finds a folder. */
static void refuse_includes(const struct text_file *file)
{
    for (const char *line = file->text; *line; line = strchr(line, '\n') + 1)
        if (text_after(line + strspn(line, " \t"), "@include"))
            fail("%s: write config = \"FILE\"; in place of @include",
                 text_file_origin(file, text_file_line(file, line)).where);
}

static void parse(config_t *config, const struct text_file *file)
{
    unsigned last_line = text_file_line(file, strchr(file->text, '\0')) - 1;
    refuse_includes(file);
    config_init(config);
    if (!config_read_string(config, format("%s" END_KEY " = true;\n", file->text))) {
        unsigned line = (unsigned)config_error_line(config);
        fail("%s: %s", text_file_origin(file, line < last_line ? line : last_line).where,
             config_error_text(config));
    }
    if (!config_setting_remove(config_root_setting(config), END_KEY))
        fail("%s: a comment or a string is not closed", text_file_origin(file, last_line).where);
}

static void read_config(struct request *request, const struct origin *origin, const char *name)
{
    if (++request->file_depth > MAX_FILE_DEPTH || ++request->file_count > MAX_FILES)
        fail("%s: more than %d configuration files, or more than %d inside one another; does %s "
             "name itself?",
             origin->where, MAX_FILES, MAX_FILE_DEPTH, name);
    struct text_file file = text_file_read(origin, name);
    config_t config;
    parse(&config, &file);
    const config_setting_t *root = config_root_setting(&config);
    for (int i = 0; i < config_setting_length(root); i++)
        apply_setting(request, &file, config_setting_get_elem(root, (unsigned)i));
    config_destroy(&config);
    request->file_depth--;
}

/* NULL if the user has no home. */
static const char *user_folder(void)
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (base && base[0] == '/')
        return format("%s/envprop", base);
    return home && home[0] == '/' ? format("%s/.config/envprop", home) : NULL;
}

/* A file that is there but cannot be read is a mistake to report. A closed folder is not. */
static const char *file_in(const char *folder, const char *name)
{
    const char *path = folder ? format("%s/%s", folder, name) : NULL;
    return path && !access(path, F_OK) ? path : NULL;
}

void add_config(struct request *request, struct directive given)
{
    read_config(request, &given.origin, given.text);
}

static bool outer_call_has_read(const struct plan *outer, const char *path)
{
    for (uint32_t i = 0; outer && i < outer->count; i++)
        if (outer->rules[i].kind == ITEM_CONFIG_READ && text_equal(outer->rules[i].text, path))
            return true;
    return false;
}

/* Read again in a nested call, its rules would beat the outer command line's. */
static void read_once(struct request *request, const char *where, const char *path)
{
    struct origin origin = {where, NULL};
    if (!path || outer_call_has_read(request->outer, path_from(&origin, path)))
        return;
    request_add(request, (struct directive){.kind = ITEM_CONFIG_READ,
                                            .text = path_from(&origin, path),
                                            .origin = origin});
    read_config(request, &origin, path);
}

void add_automatic_configs(struct request *request)
{
    read_once(request, "the site's file", file_in(installation()->site_folder, "envprop.conf"));
    read_once(request, "your file", file_in(user_folder(), "envprop.conf"));
    struct words paths = words_split(getenv("ENVPROP_CONFIG"), ":");
    for (size_t i = 0; i < paths.count; i++)
        read_once(request, "ENVPROP_CONFIG", paths.at[i]);
}
