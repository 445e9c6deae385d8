#include "run/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/search.h"
#include "common/memory.h"
#include "configured.h"
#include "launchers/launchers.h"
#include "request/save.h"
#include "run/config.h"
#include "run/mcafile.h"
#include "run/preloads.h"
#include "run/processes.h"
#include "run/settings.h"
#include "run/spelling.h"
#include "run/variables.h"

/* Command lines that are likely not what was meant. */

#define LAUNCHER_FIRST "a launcher's options follow its name, as in envprop-run mpirun -n 2 ./app"

/* Fails if one of the options before argv[end] has taken a launcher's name for its value. */
static void refuse_swallowed_launcher(char *const argv[], int end)
{
    for (int i = 2; i < end && argv[i]; i++)
        if (*argv[i - 1] == '-' && launcher_named(text_base_name(argv[i]))->kind &&
            !IS_ANY(span_of(argv[i - 1]), "--launcher", "--program", "--wrap", "*=*"))
            fail("%s has taken '%s' for its value; did you mean %s %s %s ...?", argv[i - 1],
                 argv[i], argv[i - 1],
                 IS_ANY(span_of(argv[i - 1]), "--why", "-x", "-u") ? "NAME" : "VALUE", argv[i]);
}

/* Fails if option, which envprop-run does not know, is one that launchers have. */
static void refuse_launchers_option(const char *option)
{
    if (IS_ANY(span_of(option), "-np", "-np[0-9]*", "-n[0-9]*", "-[HNw]*", "-ppn", "--np",
               "--ntasks*", "--nodes*", "--hostfile*"))
        fail("%s is not an option of envprop-run; " LAUNCHER_FIRST, name_of_entry(option));
}

/* Fails where COMMAND is an assignment, or the number of a launcher's -n. */
static void refuse_mistaken_command(const struct request *request, char *const argv[], int command)
{
    const char *word = argv[command];
    for (size_t i = 0; i < request->why.count; i++)
        if (!getenv(request->why.at[i]) && launcher_named(request->why.at[i])->kind)
            refuse_swallowed_launcher(argv, command);
    if (!word || search_program(shared_arena(), word, getenv("PATH")))
        return;
    if (request->dry_run && text_to_index(word) >= 0) {
        refuse_swallowed_launcher(argv, command);
        fail("-n is --dry-run here; " LAUNCHER_FIRST);
    }
    if (text_has(word, '=') && is_identifier(entry_name(word))) {
        notice("%s=... is no program; did you mean -x %s=...?", name_of_entry(word),
               name_of_entry(word));
        exit(STATUS_NOT_FOUND);
    }
}

static bool sets_for_whole_job(const struct directive *it)
{
    return it->kind == ITEM_SET && !it->selector;
}

/* It shows where the rules after two --hosts give one name two values. */
static void warn_of_hosts_as_selector(const struct request *request)
{
    const struct directive *end = request->directives + request->count;
    for (const struct directive *hosts = request->directives; hosts < end; hosts++) {
        for (const struct directive *it = hosts + 1;
             hosts->kind == ITEM_HOSTS && it < end && kind_is_rule(it->kind); it++) {
            for (const struct directive *old = request->directives; old < hosts; old++) {
                if (!sets_for_whole_job(it) || !sets_for_whole_job(old) || it->origin.folder ||
                    old->origin.folder || !entry_has_name(old->text, entry_name(it->text)))
                    continue;
                remark("warning: --hosts selects nothing, so %s has its last value on every host; "
                       "did you mean --on %s?",
                       name_of_entry(it->text), shell_quoted(hosts->text));
                return;
            }
        }
    }
}

/* --trace, --observe and --why. */

option_handler note_trace, note_observe, note_why, note_diff, note_check;

void note_trace(struct request *request, struct directive given)
{
    struct stat status;
    if (!*given.text)
        fail("%s: the value is empty", given.origin.where);
    if (!stat(path_from(&given.origin, given.text), &status) && !S_ISDIR(status.st_mode))
        fail("%s: %s: %s", given.origin.where, given.text, strerror(ENOTDIR));
    request->trace_folder = path_from(&given.origin, given.text);
}

void note_observe(struct request *request, struct directive given)
{
    (void)given;
    request->observes = true;
}

void note_why(struct request *request, struct directive given)
{
    check_name_or_glob(&given);
    words_add(&request->why, given.text);
}

void note_diff(struct request *request, struct directive given)
{
    (void)given;
    request->diffs = true;
}

static void note_against(struct request *request, struct directive given)
{
    request->against = path_from(&given.origin, given.text);
    request->diffs = true;
}

static void note_bisect(struct request *request, struct directive given)
{
    enum {
        USUAL_RUNS = 40
    };
    if ((request->most_runs = given.text ? text_to_index(given.text) : USUAL_RUNS) <= 0)
        fail("--bisect: '%s' is not a number of runs", given.text);
}

void note_check(struct request *request, struct directive given)
{
    (void)given;
    request->checks = true;
}

static option_handler note_dry_run, show_help, show_version;

static const struct option_row rows[] = {
    {"all", 'a', ITEM_ALL, add_all, NULL, "my whole environment, less what describes a host",
     false},
    {"keep", 'x', ITEM_KEEP, add_keep, "NAME|GLOB", "never lose it; -x NAME=VALUE is --set", false},
    {"set", 0, ITEM_SET, add_assignment, "NAME=VALUE", "this value wins down to the rank", false},
    {"set-if-known", 0, ITEM_SET, add_optional_assignment, "NAME=VALUE",
     "--set, unless a placeholder has no value", false},
    {"set-from", 0, ITEM_SET_FROM, add_set_from, "NAME='WORD...'",
     "set it to what this prints in each rank", false},
    {"default", 0, ITEM_DEFAULT, add_assignment, "NAME=VALUE", "set where missing, then keep",
     false},
    {"default-if-known", 0, ITEM_DEFAULT, add_optional_assignment, "NAME=VALUE",
     "--default, unless a placeholder has no value", false},
    {"prepend", 0, ITEM_PREPEND, add_assignment, "NAME=ENTRY", "put ENTRY first in a list", false},
    {"append", 0, ITEM_APPEND, add_assignment, "NAME=ENTRY", "put ENTRY last in a list", false},
    {"remove", 0, ITEM_REMOVE, add_assignment, "NAME=ENTRY", "take ENTRY out of a list", false},
    {"unset", 'u', ITEM_UNSET, add_unset, "NAME|GLOB", "remove once, and keep no longer", false},
    {"preload", 0, ITEM_APPEND, add_preload, "LIB", "load into the job, never into launchers",
     false},
    {"wrap", 0, ITEM_WRAP, add_wrap, "'WORD...'", "start each rank under this command", false},
    {"limit", 0, ITEM_LIMIT, add_limit, "NAME[=VALUE]",
     "a soft limit or the umask; by default mine", false},
    {"output", 0, ITEM_OUTPUT, add_output, "FILE", "append each rank's output and errors to it",
     false},
    {"chdir", 0, ITEM_CHDIR, add_word, "DIR", "make DIR, and start each rank there", false},
    {"arg", 0, ITEM_ARGUMENT, add_word, "WORD", "one more argument for each rank's program", false},
    {"host-start", 0, ITEM_HOST_START, add_service, "'WORD...'",
     "run this on each host before its ranks", false},
    {"host-stop", 0, ITEM_HOST_STOP, add_service, "'WORD...'",
     "and this after them, however they end", false},
    {"env-file", 0, 0, add_env_file, "FILE", "set what a dotenv file or a shell's exports do",
     false},
    {"mca-file", 0, 0, add_mca_file, "FILE", "pass an Open MPI parameter file on", false},
    {"ranks", 0, ITEM_RANKS, add_selector, "SET", "limit the next rules: all, 0,4-7, 0-63:8, last",
     false},
    {"local-ranks", 0, ITEM_LOCAL_RANKS, add_selector, "SET", "the same within each host", false},
    {"program", 0, ITEM_PROGRAM, add_selector, "GLOB", "limit them to a program, by base name",
     false},
    {"linked", 0, ITEM_LINKED, add_selector, "GLOB",
     "limit them to programs that load this library", false},
    {"on", 0, ITEM_ON, add_selector, "HOSTS", "limit them to hosts: 'gpu*', 'n[1-4],n7'", false},
    {"config", 'c', 0, add_config, "FILE|NAME", "read a configuration file or a preset", false},
    {"no-config", 0, 0, NULL, NULL, "skip the site's and the user's files", true},
    {"launcher", 0, ITEM_LAUNCHER, add_setting, "GLOB", "one more program is a launcher", false},
    {"rank-env", 0, ITEM_RANK_ENV, add_variable_name, "NAME", "an unknown launcher's rank variable",
     false},
    {"size-env", 0, ITEM_SIZE_ENV, add_variable_name, "NAME", "its size variable", false},
    {"local-rank-env", 0, ITEM_LOCAL_RANK_ENV, add_variable_name, "NAME", "its local rank variable",
     false},
    {"hosts", 0, ITEM_HOSTS, add_setting, "GLOB", "follow any ssh to these hosts", false},
    {"secret", 0, ITEM_SECRET, add_name_glob, "NAME|GLOB",
     "never print, trace or publish its value", false},
    {"public", 0, ITEM_PUBLIC, add_name_glob, "NAME|GLOB",
     "it is no secret, whatever it looks like", false},
    {"save", 0, 0, note_save, "FILE", "start nothing; FILE then does all this, from anywhere",
     true},
    {"verbose", 'v', ITEM_VERBOSE, request_add, NULL, "print what each rank gets", false},
    {"trace", 0, 0, note_trace, "DIR", "record every hop, for envprop-trace", false},
    {"observe", 0, 0, note_observe, NULL, "apply no rule; only follow the job", false},
    {"why", 0, 0, note_why, "NAME|GLOB", "run, then tell where it was lost", true},
    {"diff", 0, 0, note_diff, NULL, "run, then tell how the ranks differ, and why", true},
    {"against", 0, 0, note_against, "REFERENCE", "--diff against a trace or an env file", true},
    {"bisect", 0, 0, note_bisect, "[=RUNS]", "rerun a failing job until the cause is proven", true},
    {"check", 0, 0, note_check, NULL, "run, then fail unless every rule was carried out", true},
    {"dry-run", 'n', 0, note_dry_run, NULL, "print the rules and their origins; run nothing", true},
    {"help", 'h', 0, show_help, NULL, "print this text", true},
    {"version", 0, 0, show_version, NULL, "print the version", true},
    {0},
};

enum {
    FIRST_LONG_CODE = 256
};

static void note_dry_run(struct request *request, struct directive given)
{
    (void)given;
    request->dry_run = true;
}

static void show_help(struct request *request, struct directive given)
{
    (void)request;
    (void)given;
    puts("Usage: envprop-run [OPTION]... [--] COMMAND [ARG]...\n"
         "Run COMMAND so that the configured variables reach every rank that it starts.\n");
    for (const struct option_row *row = rows; row->name; row++)
        printf("  %s --%-27s %s\n", row->letter ? format("-%c,", row->letter) : "   ",
               format(row->value_name && *row->value_name == '[' ? "%s%s" : "%s %s", row->name,
                      row->value_name ? row->value_name : ""),
               row->help);
    puts("\nPlaceholders in values, --wrap and --output: %{rank} %{size} %{local_rank} "
         "%{local_size}\n"
         "%{host} %{pid} %{job} %{launch} %{root_host} %{root_port} %{env.NAME} %{rank_env} "
         "%{size_env}\n"
         "%{local_rank % 4} %{rank:04} %{[a b][rank]} %{env.NAME:-TEXT}\n"
         "\nExample: envprop-run -x 'NCCL_*' --preload libprof.so mpirun -H n1,n2 ./app\n"
         "Its own failures exit 125. See envprop-run(1).");
    exit(fflush(stdout) ? STATUS_FAILED : 0);
}

static void show_version(struct request *request, struct directive given)
{
    (void)request;
    (void)given;
    puts("envprop-run " ENVPROP_VERSION);
    exit(fflush(stdout) ? STATUS_FAILED : 0);
}

struct given_option {
    const struct option_row *row;
    const char *value;
    const char *spelling;
};

_Noreturn static void refuse(const struct request *request, int code, char *const argv[], int place)
{
    const char *word = argv[place];
    refuse_swallowed_launcher(argv, place);
    refuse_launchers_option(word);
    if (code == ':')
        fail("%s needs a value; see envprop-run --help", word);
    if (optopt >= FIRST_LONG_CODE)
        fail("--%s takes no value", rows[optopt - FIRST_LONG_CODE].name);
    if (optopt)
        fail("-%c is not an option; see envprop-run --help", optopt);
    const char *typed = name_of_entry(word + 2),
               *nearest = nearest_name(request, typed, rows[0].name, true);
    struct words meant = {0};
    for (const struct option_row *row = rows; row->name; row++)
        if (text_after(row->name, typed))
            words_add(&meant, format("--%s", row->name));
    if (!meant.count && 2 * edit_distance(typed, nearest) <= strlen(typed))
        words_add(&meant, format("--%s", nearest));
    fail("--%s is not an option%s", typed,
         meant.count ? suggestion(words_join(&meant, " or ")) : "; see envprop-run --help");
}

static size_t scan(const struct request *request, int argc, char *argv[],
                   struct given_option given[])
{
    struct option longs[COUNT_OF(rows)] = {0};
    const char *letters = "+:";
    for (size_t i = 0; rows[i].name; i++) {
        longs[i] = (struct option){rows[i].name,
                                   !rows[i].value_name          ? no_argument
                                   : *rows[i].value_name == '[' ? optional_argument
                                                                : required_argument,
                                   NULL, FIRST_LONG_CODE + (int)i};
        if (rows[i].letter)
            letters = format("%s%c%s", letters, rows[i].letter, rows[i].value_name ? ":" : "");
    }

    size_t count = 0;
    for (int code, place = optind; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         count++, place = optind) {
        if (code == ':' || code == '?')
            refuse(request, code, argv, place);
        bool is_long = code >= FIRST_LONG_CODE;
        const struct option_row *row = rows + (is_long ? code - FIRST_LONG_CODE : 0);
        while (!is_long && row->letter != code)
            row++;
        given[count] =
            (struct given_option){row, row->value_name ? optarg : "",
                                  is_long ? format("--%s", row->name) : format("-%c", code)};
    }
    return count;
}

int options_parse(struct request *request, int argc, char *argv[])
{
    size_t most = 0;
    for (int i = 0; i < argc; i++)
        most += strlen(argv[i]);
    struct given_option *given = allocate(most * sizeof *given);
    request->options = rows;
    size_t count = scan(request, argc, argv, given);

    /* Help must be there even when a file is broken. */
    bool reads_files = true;
    for (size_t i = 0; i < count; i++)
        reads_files &= !IS_ANY(span_of(given[i].row->name), "no-config", "help", "version");
    if (reads_files)
        add_automatic_configs(request);
    for (size_t i = 0; i < count; i++) {
        const struct option_row *row = given[i].row;
        option_apply(request, row, given[i].value, (struct origin){given[i].spelling, NULL});
        if (!IS_ANY(span_of(row->name), "why", "diff", "against", "bisect", "check", "observe",
                    "trace", "verbose"))
            WORDS_ADD(&request->typed_options, given[i].spelling,
                      row->value_name ? given[i].value : NULL);
    }
    require_rule_after_selector(request);
    refuse_mistaken_command(request, argv, optind);
    warn_of_hosts_as_selector(request);
    return optind;
}

void options_add(struct request *request, const struct words *options)
{
    request->selector = NULL;
    for (size_t i = 0; i + 1 < options->count; i += 2) {
        const char *option = options->at[i];
        const struct option_row *row = rows;
        while (option[1] == '-' ? !text_equal(row->name, option + 2) : row->letter != option[1])
            row++;
        option_apply(request, row, options->at[i + 1], (struct origin){option, NULL});
    }
}
