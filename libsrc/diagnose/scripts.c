/*
 * A shell or an interpreter takes all variables at once, so no hook sees which it needs. And a
 * script that fails early has not yet asked for those that it would use later. So the names in its
 * text are recorded. In a trial, so are those in the scripts that it sources or would call.
 */
#include "base/names.h"
#include "base/script.h"
#include "base/search.h"
#include "diagnose/evidence.h"
#include "diagnose/reads.h"

enum {
    RECORD_SIZE = 4096,
    ROOM_FOR_NAME = 256,
};

/* Only the constructor uses these. One record takes many names, since each costs three calls. */
static char record_bytes[RECORD_SIZE];
static struct arena record_arena = {.base = record_bytes, .size = sizeof record_bytes};
static struct record record;
static struct script_scan scan;

static void write_names(void)
{
    if (record_arena.used)
        evidence_write(record_end(&record));
    record_arena.used = 0;
}

static void record_name(struct span name, void *context)
{
    (void)context;
    if (!is_known_and_newly_named(name))
        return;
    if (record_arena.used > RECORD_SIZE - ROOM_FOR_NAME)
        write_names();
    if (!record_arena.used)
        record = evidence_begin(&record_arena);
    record_put(&record, TAG_NAMED, name);
}

static void scan_makefile(char **argv)
{
    const char *path = "Makefile";
    for (size_t i = 1; argv[i]; i++)
        if (text_equal(argv[i - 1], "-f"))
            path = argv[i];
    script_scan_file(&scan, path, true);
}

/* R's script is an option of its real program. */
static void scan_script_of_r(char **argv)
{
    for (size_t i = 1; argv[i]; i++) {
        if (text_after(argv[i], "--file="))
            script_scan_file(&scan, text_after(argv[i], "--file="), false);
        else if (text_equal(argv[i - 1], "-f"))
            script_scan_file(&scan, argv[i], false);
        else if (text_equal(argv[i - 1], "-e"))
            script_scan_text(&scan, argv[i], false, NULL);
    }
}

static void scan_script_of_interpreter(int argc, char **argv, bool is_shell_text)
{
    size_t place = script_place((const char *const *)argv, (size_t)argc);
    bool reads_input = place == 0;
    for (size_t i = 1; is_shell_text && i < place; i++)
        reads_input |= IS_ANY(span_of(argv[i]), "-s", "-[a-z]s");
    if (reads_input) /* A regular file that is opened anew keeps its offset for the program. */
        script_scan_file(&scan, "/proc/self/fd/0", is_shell_text);
    else if (regular_file_size(argv[place]) >= 0)
        script_scan_file(&scan, argv[place], is_shell_text);
    else
        script_scan_text(&scan, argv[place], is_shell_text, NULL);
}

/* Only glibc gives a constructor the arguments. */
__attribute__((constructor(ARRIVAL_PRIORITY + 2))) static void scan_script(int argc, char **argv,
                                                                           char **envp)
{
    if (!self.node || !runs_on_glibc() || argc < 1)
        return;
    scan.take_name = record_name;
    scan.follows_scripts = process.view.plan.is_trial;
    scan.envp = envp;
    struct span program = span_of(text_base_name(*argv));
    if (IS_ANY(program, "make", "gmake"))
        scan_makefile(argv);
    else if (span_is(program, "R"))
        scan_script_of_r(argv);
    else if (hides_reads(program) || IS_ANY(program, "julia", "octave*"))
        scan_script_of_interpreter(argc, argv, is_shell(program));
    write_names();
}
