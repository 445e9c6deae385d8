/*
 * A stand-in for the Slurm plugin pyxis, after its source. An image is a folder, whose variables
 * are in etc/environment. It declares the little of Slurm's interface that it uses.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

struct spank_option {
    const char *name, *value_name, *help;
    int has_value, number;
    int (*take)(int number, const char *value, int is_remote);
};
int spank_option_register(void *spank, struct spank_option *option);
int spank_getenv(void *spank, const char *name, char *value, int size);
int spank_setenv(void *spank, const char *name, const char *value, int overwrites);
int spank_unsetenv(void *spank, const char *name);
int slurm_spank_init(void *spank, int count, char **words);
int slurm_spank_task_init_privileged(void *spank, int count, char **words);

const char plugin_name[] = "pyxis", plugin_type[] = "spank";
const unsigned plugin_version = 0x160500 /* 22.05 */, spank_plugin_version = 1;

enum {
    IMAGE,
    MOUNTS,
    KEPT,
    COUNT
};
static char values[COUNT][4 * PATH_MAX];

static int take(int number, const char *value, int is_remote)
{
    (void)is_remote;
    return snprintf(values[number], sizeof *values, "%s", value) < 0;
}

int slurm_spank_init(void *spank, int count, char **words)
{
    static struct spank_option options[] = {{"container-image", "PATH", "", 1, IMAGE, take},
                                            {"container-mounts", "SRC:DST", "", 1, MOUNTS, take},
                                            {"container-env", "NAME", "", 1, KEPT, take}};
    (void)count, (void)words;
    for (int i = 0; i < COUNT; i++)
        spank_option_register(spank, &options[i]);
    return 0;
}

static int mount_into_image(const char *source, const char *target)
{
    char path[5 * PATH_MAX];
    struct stat status;
    if (stat(source, &status) || snprintf(path, sizeof path, "%s/%s", values[IMAGE], target) < 0)
        return -1;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    if (S_ISDIR(status.st_mode))
        mkdir(path, 0777);
    else
        close(open(path, O_CREAT, 0666));
    return mount(source, path, NULL, MS_BIND | MS_REC, NULL);
}

static int is_kept(const char *name)
{
    char list[sizeof *values + 2], item[PATH_MAX];
    snprintf(list, sizeof list, ",%s,", values[KEPT]);
    snprintf(item, sizeof item, ",%s,", name);
    return strstr(list, item) != NULL;
}

int slurm_spank_task_init_privileged(void *spank, int count, char **words)
{
    static const char *const variables[] = {"PYXIS_CONTAINER_IMAGE", "PYXIS_CONTAINER_MOUNTS",
                                            "PYXIS_CONTAINER_ENV"};
    (void)count, (void)words;
    for (int i = 0; i < COUNT; i++)
        if (!*values[i])
            spank_getenv(spank, variables[i], values[i], sizeof *values);
    if (!*values[IMAGE])
        return 0;
    umask(0);
    if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_PRIVATE | MS_REC, NULL) ||
        mount_into_image("/proc", "/proc") || mount_into_image("/dev", "/dev") ||
        mount_into_image("/srv/slurm", "/srv/slurm") ||
        mount_into_image("/etc/slurm", "/etc/slurm"))
        return -1;
    for (char *rest = values[MOUNTS], *flags; (flags = strsep(&rest, ",")) && *flags;) {
        const char *source = strsep(&flags, ":"), *target = flags ? strsep(&flags, ":") : source;
        bool may_fail = flags && strstr(flags, "nofail") && *source != '/';
        if (mount_into_image(source, target) && !may_fail)
            return -1;
    }
    if (chroot(values[IMAGE]) || chdir("/"))
        return -1;
    if (!is_kept("LANG"))
        spank_unsetenv(spank, "LANG");
    FILE *file = fopen("/etc/environment", "r");
    for (char line[PATH_MAX], *rest; file && (rest = fgets(line, sizeof line, file));) {
        const char *name = strsep(&rest, "=");
        spank_setenv(spank, name, strsep(&rest, "\n"), !is_kept(name));
    }
    return file ? fclose(file) : 0;
}
