/*
 * pbsdsh and pbs_tmrsh pass on neither an environment nor an input. So the whole payload waits in a
 * private file while they run, and each task starts as a shell that hands that to the helper.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bridges/bridges.h"
#include "bridges/passing.h"
#include "bridges/private.h"
#include "bridges/scanner.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/parent.h"

#define SCRIPT                                                                                     \
    "if test -x \"$1\"; then export " PAYLOAD_VARIABLE "=\"$2\"; envprop_helper=$1; shift 2; "     \
    "exec \"$envprop_helper\" " HELPER_SEARCH " \"$@\"; fi; "                                      \
    "printf 'envprop: %s is missing on node %s, so nothing was passed on\\n' \"$1\" "              \
    "\"$PBS_NODENUM\" >&2; shift 2; exec \"$@\""

static const struct syntax pbsdsh_syntax = {
    .letters_with_value = "cnh", .letters_with_attached_value = "", .switches = "svo"};
static const struct syntax tmrsh_syntax = {
    .letters_with_value = "l", .letters_with_attached_value = "", .switches = "n"};
static struct words own_words, command;
static const char *file;
static const char *const set_by_node[] = {"PBS_*", "NCPUS", NULL};

/* pbsdsh takes options anywhere before "--"; pbs_tmrsh takes them round the host. */
static bool split_call(const struct launch *launch)
{
    const struct words *argv = &launch->argv;
    bool is_pbsdsh = text_equal(launch->name, "pbsdsh"), lacks_host = !is_pbsdsh;
    struct options options = {0};
    size_t next = 0;
    words_add(&own_words, argv->at[next++]);
    while (next < argv->count && !text_equal(argv->at[next], "--")) {
        size_t count = 1;
        if (argv->at[next][0] == '-') {
            count =
                scan_option(is_pbsdsh ? &pbsdsh_syntax : &tmrsh_syntax, argv->at + next, &options);
        } else if (lacks_host) {
            lacks_host = false;
        } else if (is_pbsdsh) {
            words_add(&command, argv->at[next++]);
            continue;
        } else {
            break;
        }
        while (count--)
            words_add(&own_words, argv->at[next++]);
    }
    words_add_all(&command, words_vector(argv) + next + (is_pbsdsh && next < argv->count));
    if (is_pbsdsh)
        words_add(&own_words, "--");
    return !options.unknown;
}

static bool read_call(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    bool is_understood = split_call(launch);
    if (crossing->is_idle || !command.count)
        return run_as_typed(crossing, NULL);
    if (!is_understood)
        return run_as_typed(crossing, "an option is unknown or lacks its value");
    file = private_path(launch, "running");
    if (!file)
        return run_as_typed(crossing, "HOME is not set, and the values need a private file");
    crossing->own_names = set_by_node;
    private_clean_up(file, NULL);
    return true;
}

static void run(const struct launch *launch)
{
    int status;
    if (!stay_as_parent(&status))
        execute(launch->path, &launch->argv, &launch->env);
    unlink(file);
    end_as_child(status);
}

static void rewrite(struct crossing *crossing)
{
    struct launch *launch = crossing->launch;
    struct words payload = whole_payload(crossing);
    env_set(&payload, PRELOAD_VARIABLE, crossing->preload);
    if (!private_write(file, &payload)) {
        run_as_typed(crossing,
                     format("the values need a private file: %s: %s", file, strerror(errno)));
        return;
    }
    launch->env = env_without_chain(&launch->env);
    launch->argv = own_words;
    WORDS_ADD(&launch->argv, SHIM_SHELL, "-c", SCRIPT, "envprop-pbs", launch->view.plan.helper,
              file);
    words_add_all(&launch->argv, words_vector(&command));
    launch->run = run;
}

const struct bridge pbs_task_bridge = {read_call, .rewrite = rewrite, REMOVAL_BY_HELPER,
                                       .needs_helper = true};
