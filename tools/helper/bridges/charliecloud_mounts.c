#include "helper/bridges/charliecloud_mounts.h"

#include <dirent.h>
#include <sys/stat.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/replan.h"
#include "helper/bridges/container.h"

static const char *place;
static struct words files;

static bool is_empty_folder(const char *path)
{
    struct dirent **entries;
    return scandir(path, &entries, NULL, NULL) == 2;
}

static bool overlaps(const struct words *taken, const char *path)
{
    for (size_t i = 0; i < taken->count; i++)
        if (text_after(format("%s/", taken->at[i]), format("%s/", path)) ||
            text_after(path, format("%s/", taken->at[i])))
            return true;
    return false;
}

/* Charliecloud's own tools give each image /mnt/0 to /mnt/9. */
static const char *free_place(const char *image, const struct words *taken)
{
    struct stat status;
    bool is_folder = !stat(image, &status) && S_ISDIR(status.st_mode);
    for (const char *const *it = SET("/mnt/9", "/mnt/8", "/mnt", "/media", "/srv"); *it; it++)
        if (!overlaps(taken, *it) && (!is_folder || is_empty_folder(format("%s%s", image, *it))))
            return *it;
    return NULL;
}

/* With --join, all ranks must choose alike. */
static const char *slot_for(const char *path)
{
    return format("%08x", span_hash(span_of(folder_of(path))));
}

struct words mounts_choose(const struct crossing *crossing, const char *image,
                           const struct words *taken)
{
    const char *home = env_get(&crossing->hop->env, "HOME");
    struct words binds = {0};
    if (!home || *home != '/' || text_has(home, ':') || !(place = free_place(image, taken)))
        return binds;
    files = container_mounts(crossing, ":");
    const char *slots = format("%s" OWN_FOLDER "/mounts", home);
    words_add(&binds, format("--bind=%s:%s", slots, place));
    for (char *const *it = words_vector(&files); *it; it++) {
        const char *bind = format("--bind=%s/:%s/%s", folder_of(*it), place, slot_for(*it));
        if (!make_folders(format("%s/%s", slots, slot_for(*it)), 0700))
            return (struct words){0};
        if (!words_have(&binds, bind))
            words_add(&binds, bind);
    }
    return binds;
}

const char *mounts_path(const char *path)
{
    return words_have(&files, path)
               ? format("%s/%s/%s", place, slot_for(path), text_base_name(path))
               : path;
}

static const char *moved_entry(const char *text)
{
    const char *path = text_after(text, PRELOAD_VARIABLE "=");
    return path ? format(PRELOAD_VARIABLE "=%s", mounts_path(path)) : text;
}

static const char *moved_item(const struct rule *rule, char *kind, const char *text)
{
    if (rule)
        return format("%c%s", *text, moved_entry(text + 1));
    bool is_path = *kind == ITEM_LIBRARY || *kind == ITEM_HELPER || *kind == ITEM_TRACE_FOLDER;
    return is_path ? mounts_path(text) : text;
}

void mounts_relocate(struct hop *hop, struct words *payload)
{
    env_set(payload, PLAN_VARIABLE,
            replan(&hop->view.plan, env_get(payload, PLAN_VARIABLE), moved_item));
    for (size_t i = 0; i < hop->log.count; i++)
        hop->log.items[i].text = moved_entry(hop->log.items[i].text);
    env_put(payload, hop_encode(hop));
}
