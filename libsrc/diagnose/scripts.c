/*
 * A shell or an interpreter takes all variables at once, so no hook sees which it needs. And a
 * script that fails early has not yet asked for those that it would use later. So the names in its
 * text are recorded, and those in the scripts that it sources or would call.
 */
#include <linux/limits.h>
#include <unistd.h>

#include "base/inspect.h"
#include "base/names.h"
#include "base/proc.h"
#include "base/script.h"
#include "base/search.h"
#include "diagnose/evidence.h"
#include "diagnose/reads.h"

enum {
    MAX_SCRIPT_SIZE = 1 << 20,
    MAX_DEPTH = 3, /* of scripts that name one another */
    MAX_FILES = 32,
    MAX_NAME_SIZE = 128,
    RECORD_SIZE = 4096,
};

struct script {
    const char *path; /* NULL for the text after -c */
    bool has_dollar_names;
    unsigned depth;
};

/* Only the constructor uses these. One record takes many names, since each costs three calls. */
static char record_bytes[RECORD_SIZE];
static struct arena record_arena = {.base = record_bytes, .size = sizeof record_bytes};
static struct record record;
static uint32_t scanned_files[MAX_FILES]; /* hashes of their paths */
static size_t scanned_count;

static void write_names(void)
{
    if (record_arena.used)
        evidence_write(record_end(&record));
    record_arena.used = 0;
}

static void record_name(struct span name, enum script_use use, void *context)
{
    (void)context;
    if (name.size > MAX_NAME_SIZE || name_is_reserved(name))
        return;
    if ((use == USE_QUOTED && !job_has_had(name)) || !is_named_first_time(name))
        return;
    if (record_arena.used > RECORD_SIZE - 2 * MAX_NAME_SIZE)
        write_names();
    if (!record_arena.used)
        record = evidence_begin(&record_arena);
    record_put(&record, TAG_NAMED, name);
}

static void scan_file(struct script script);

/* A word such as "$dir/lib.sh" is looked for beside the script, which is what $dir usually means.
 */
static const char *path_of_word(struct arena *arena, const struct script *script, struct span word,
                                bool follows_substitution)
{
    struct span rest = word;
    struct span folder = {"", 0};
    if (IS_ANY(word, "~/*", "$HOME/*", "${HOME}/*") && envp_value(environ, "HOME")) {
        folder = span_of(envp_value(environ, "HOME"));
        rest.at = text_find(word.at, "/");
        rest.size = (size_t)(word.at + word.size - rest.at);
    } else if (IS_ANY(word, "*$*") || follows_substitution) {
        if (script->path)
            folder =
                (struct span){script->path, (size_t)(text_base_name(script->path) - script->path)};
        rest = span_base_name(word);
    }
    arena_put(arena, folder);
    arena_put(arena, rest);
    return arena_end_text(arena, 0);
}

/* Data files are not opened: on a site's archive that could recall them from tape. */
static void scan_named_scripts(const struct script *script, const char *line)
{
    static char paths[MAX_DEPTH][PATH_MAX];
    const char *start = line;
    bool is_sourced = false;
    for (struct span word; text_next_word(&line, " \t\n;&|()<>'\"`", &word) && *word.at != '#';) {
        bool is_shell_text = is_sourced || IS_ANY(word, "*.sh", "*.bash", "*.csh");
        bool is_other_script = IS_ANY(word, "*.py", "*.pl", "*.R", "*.rb", "*.jl");
        is_sourced = IS_ANY(word, ".", "source");
        if (!is_shell_text && !is_other_script && !IS_ANY(word, "*/*"))
            continue;
        struct arena arena = {.base = paths[script->depth], .size = PATH_MAX};
        bool follows_substitution =
            word.at - start > 1 && (word.at[-1] == ')' || text_after(word.at - 2, ")\""));
        const char *path = path_of_word(&arena, script, word, follows_substitution);
        if (!is_shell_text && !is_other_script && is_runnable(path)) {
            enum binary binary = inspect_binary(path);
            is_shell_text = binary == BINARY_SHELL_SCRIPT;
            is_other_script = binary == BINARY_SCRIPT;
        }
        if (is_shell_text || is_other_script)
            scan_file((struct script){
                .path = path, .has_dollar_names = is_shell_text, .depth = script->depth + 1});
    }
}

static void scan_text(const char *text, void *context)
{
    const struct script *script = context;
    script_find_names(text, script->has_dollar_names, record_name, NULL);
    if (script->has_dollar_names && script->depth + 1 < MAX_DEPTH)
        scan_named_scripts(script, text);
}

static void scan_file(struct script script)
{
    static char buffers[MAX_DEPTH][LINE_BUFFER_SIZE];
    uint32_t hash = span_hash(span_of(script.path));
    for (size_t i = 0; i < scanned_count; i++)
        if (scanned_files[i] == hash)
            return;
    int64_t size = regular_file_size(script.path);
    if (size <= 0 || size > MAX_SCRIPT_SIZE || scanned_count == MAX_FILES)
        return;
    scanned_files[scanned_count++] = hash;
    read_lines(script.path, buffers[script.depth], scan_text, &script);
}

static void scan_makefiles(char **argv)
{
    const char *path = "Makefile";
    for (size_t i = 1; argv[i]; i++)
        if (text_equal(argv[i - 1], "-f"))
            path = argv[i];
    scan_file((struct script){.path = path, .has_dollar_names = true});
}

/* R's script is an option of its real program. */
static void scan_script_of_r(char **argv)
{
    for (size_t i = 1; argv[i]; i++) {
        if (text_after(argv[i], "--file="))
            scan_file((struct script){.path = text_after(argv[i], "--file=")});
        else if (text_equal(argv[i - 1], "-f"))
            scan_file((struct script){.path = argv[i]});
        else if (text_equal(argv[i - 1], "-e"))
            scan_text(argv[i], &(struct script){0});
    }
}

static void scan_script_of_interpreter(int argc, char **argv, bool has_dollar_names)
{
    struct script script = {.has_dollar_names = has_dollar_names};
    size_t place = script_place((const char *const *)argv, (size_t)argc);
    if (place && regular_file_size(argv[place]) < 0) {
        scan_text(argv[place], &script);
        return;
    }
    /* Opened by this path, a regular file on standard input keeps its offset. */
    script.path = place ? argv[place] : "/proc/self/fd/0";
    scan_file(script);
}

/* Only glibc gives a constructor the arguments. */
__attribute__((constructor(ARRIVAL_PRIORITY + 2))) static void scan_script(int argc, char **argv)
{
    if (!self.node || !runs_on_glibc() || argc < 1)
        return;
    struct span program = span_of(text_base_name(*argv));
    if (IS_ANY(program, "make", "gmake"))
        scan_makefiles(argv);
    else if (span_is(program, "R"))
        scan_script_of_r(argv);
    else if (hides_reads(program) || IS_ANY(program, "julia", "octave*"))
        scan_script_of_interpreter(argc, argv, is_shell(program));
    write_names();
}
