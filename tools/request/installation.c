#include "request/installation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "common/memory.h"
#include "common/words.h"
#include "configured.h"

static const char *folder_above(const char *path)
{
    const char *slash = strrchr(path, '/');
    return copy_span((struct span){path, slash ? (size_t)(slash - path) : 0});
}

/* meson gives each folder relative to the prefix, unless it lies outside. */
static const char *installed(const char *prefix, const char *folder, const char *name)
{
    return folder[0] == '/' ? format("%s/%s", folder, name)
                            : format("%s/%s/%s", prefix, folder, name);
}

const struct installation *installation(void)
{
    static struct installation found;
    if (found.library)
        return &found;
    const char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        fail("/proc/self/exe: %s", strerror(errno));

    const char *folder = folder_above(program), *prefix = folder;
    bool is_helper = text_equal(text_base_name(program), HELPER_FILE);
    for (size_t depth = words_split(is_helper ? LIBEXEC_FOLDER : BIN_FOLDER, "/").count; depth > 0;
         depth--)
        prefix = folder_above(prefix);
    found = (struct installation){
        .library = installed(prefix, LIB_FOLDER, LIBRARY_FILE),
        .helper = installed(prefix, LIBEXEC_FOLDER, HELPER_FILE),
        .site_folder = installed(prefix, SYSCONF_FOLDER, "envprop"),
        .preset_folder = installed(prefix, DATA_FOLDER, "envprop"),
        .guide = installed(prefix, DATA_FOLDER, "doc/envprop/docs/guide.rst"),
    };
    /* In the build folder, everything lies side by side. */
    if (!access(format("%s/" LIBRARY_FILE, folder), F_OK)) {
        found.library = format("%s/" LIBRARY_FILE, folder);
        found.helper = format("%s/" HELPER_FILE, folder);
        found.site_folder = format("%s/etc/envprop", folder);
        found.preset_folder = folder;
        found.guide = format("%s/docs/guide.rst", folder);
    }
    return &found;
}
