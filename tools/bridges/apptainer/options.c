#include "bridges/apptainer/options.h"

#include "bridges/scanner.h"
#include "common/io.h"
#include "common/memory.h"

#define MAX_ENV_FILE_SIZE ((size_t)1 << 20)

/* Apptainer 1.4, and from documentation SingularityCE 4. */
static const struct syntax syntax = {
    SET("add-caps", "app", "apply-cgroups", "authfile", "bind", "blkio-weight",
        "blkio-weight-device", "cdi-dirs", "cpu-shares", "cpus", "cpuset-cpus", "cpuset-mems",
        "cwd", "device", "dns", "docker-host", "docker-password", "docker-username", "drop-caps",
        "env", "env-file", "fusemount", "home", "hostname", "memory", "memory-reservation",
        "memory-swap", "mount", "netns-path", "network", "network-args", "no-mount", "overlay",
        "pem-path", "pids-limit", "pwd", "scratch", "security", "shell", "tmpdir", "workdir"),
    SET("allow-setuid", "cleanenv", "compat", "contain", "containall", "disable-cache",
        "docker-login", "fakeroot", "help", "ignore-fakeroot-command", "ignore-subuid",
        "ignore-userns", "intel-hpu", "ipc", "keep-privs", "net", "no-eval", "no-home", "no-https",
        "no-init", "no-pid", "no-privs", "no-umask", "nv", "nvccli", "oom-kill-disable",
        "passphrase", "pid", "rocm", "sharens", "unsquash", "userns", "uts", "writable",
        "writable-tmpfs"),
    "BHoSWs", .letters_with_attached_value = ""};

static void note_assignments(struct container_call *call, const char *text, const char *separators)
{
    struct words items = words_split(text, separators);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = trimmed(span_of(items.at[i])), *exported = text_after(item, "export ");
        words_add(&call->assigned, exported ? exported : item + (item[0] == '"'));
    }
}

static void note_option(struct container_call *call, const char *option)
{
    struct span name = entry_name(option);
    if (span_is(name, "env"))
        note_assignments(call, entry_value(option), ",");
    if (span_is(name, "env-file"))
        note_assignments(call, peek_file(entry_value(option), MAX_ENV_FILE_SIZE).at, "\n");
    call->cleans |= IS_ANY(name, "cleanenv", "e", "containall", "C", "compat");
    call->evaluates &= !IS_ANY(name, "no-eval", "compat");
    call->can_bind &= !IS_ANY(name, "writable", "w"); /* there a missing mount point is fatal */
}

static bool is_switched_on(const struct words *env, const char *option)
{
    return env_get(env, format("APPTAINER_%s", option)) ||
           env_get(env, format("SINGULARITY_%s", option));
}

struct container_call container_call_read(const struct words *argv, const struct words *env)
{
    struct container_call call = {
        .evaluates = !is_switched_on(env, "NO_EVAL") && !is_switched_on(env, "COMPAT"),
        .can_bind = !is_switched_on(env, "WRITABLE"),
    };
    size_t next = 1;
    while (next < argv->count && argv->at[next][0] == '-')
        next += 1 + (size_t)IS_ANY(span_of(argv->at[next]), "-c", "--config");
    if (next >= argv->count || !IS_ANY(span_of(argv->at[next]), "exec", "run", "shell", "test"))
        return call;

    call.action = next++;
    struct options options = {0};
    while (next < argv->count && argv->at[next][0] == '-' && !options.unknown)
        next += scan_option(&syntax, argv->at + next, &options);
    for (size_t i = 0; i < options.found.count; i++)
        note_option(&call, options.found.at[i]);
    call.image = next < argv->count && !options.unknown ? next : 0;
    call.can_bind &= !call.image || !text_after(argv->at[call.image], "instance://");
    return call;
}
