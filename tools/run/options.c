#include "run/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "base/names.h"
#include "common/memory.h"
#include "configured.h"
#include "request/save.h"
#include "run/commands.h"
#include "run/config.h"
#include "run/envfile.h"
#include "run/keys.h"
#include "run/mcafile.h"
#include "run/mistakes.h"
#include "run/preloads.h"
#include "run/processes.h"
#include "run/questions.h"
#include "run/selectors.h"
#include "run/spelling.h"
#include "run/variables.h"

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
    {"unset", 'u', ITEM_UNSET, add_unset, "NAME|GLOB", "remove once, and keep no longer", false},
    {"preload", 0, ITEM_APPEND, add_preload, "LIB", "load into the job, never into launchers",
     false},
    {"wrap", 0, ITEM_WRAP, add_wrap, "'WORD...'", "start each rank under this command", false},
    {"limit", 0, ITEM_LIMIT, add_limit, "NAME[=VALUE]",
     "a soft limit or the umask; by default mine", false},
    {"output", 0, ITEM_OUTPUT, add_output, "FILE", "append each rank's output and errors to it",
     false},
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
    {"why", 0, 0, note_why, "NAME|GLOB", "observe, then tell where it was lost", true},
    {"diff", 0, 0, note_diff, NULL, "run, then tell how the ranks differ, and why", true},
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
               format("%s %s", row->name, row->value_name ? row->value_name : ""), row->help);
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
        longs[i] = (struct option){rows[i].name, rows[i].value_name != NULL, NULL,
                                   FIRST_LONG_CODE + (int)i};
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
        if (!IS_ANY(span_of(row->name), "why", "diff", "check", "observe", "trace", "verbose"))
            WORDS_ADD(&request->typed_options, given[i].spelling,
                      row->value_name ? given[i].value : NULL);
    }
    require_rule_after_selector(request);
    refuse_mistaken_command(request, argv, optind);
    warn_of_hosts_as_selector(request);
    return optind;
}
