#include "helper/bridges/slurm/directives.h"

#include <string.h>
#include <strings.h>

#include "common/memory.h"

#define BLANKS " \t\r"

/* sbatch looks for other schedulers' lines among the commands too. */
enum {
    MAX_COMMANDS_READ = 100
};

/* Quotes group, a backslash escapes, and "#" ends the line. NULL at the end. */
static const char *take_word(const char **rest)
{
    const char *at = *rest + strspn(*rest, BLANKS);
    if (!*at || *at == '#')
        return NULL;
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (char quote = '\0'; *at && (quote || !text_has(BLANKS "#", *at)); at++) {
        if (quote ? *at == quote : text_has("'\"", *at))
            quote = (char)(quote ? '\0' : *at);
        else
            fputc(*at == '\\' && at[1] ? *++at : *at, out);
    }
    *rest = at;
    return writer_close(&writer);
}

static void add_pbs_variables(const char *line, struct words *variables)
{
    for (const char *word; (word = take_word(&line));) {
        const char *list = text_equal(word, "-v") ? take_word(&line) : text_after(word, "-v");
        if (list)
            words_add(variables, list);
    }
}

/* Returns false where the next component begins. */
static bool add_words(const char *line, struct words *words)
{
    for (const char *word; (word = take_word(&line));) {
        if (!strcasecmp(word, "hetjob") || !strcasecmp(word, "packjob"))
            return false;
        words_add(words, word);
    }
    return true;
}

/* sbatch translates the lines of only one other scheduler, and LSF's come first. */
static bool has_bsub_line(const char *script)
{
    size_t commands = 0;
    for (struct span line; commands < MAX_COMMANDS_READ && text_next_word(&script, "\n", &line);
         commands += *line.at != '#')
        if (text_after(line.at, "#BSUB"))
            return true;
    return false;
}

struct slurm_section directives_read(const char *script, bool ignores_pbs)
{
    struct words words = {0}, variables = {0};
    ignores_pbs |= has_bsub_line(script);
    bool is_at_top = true;
    size_t commands = 0;
    for (struct span span; commands < MAX_COMMANDS_READ && text_next_word(&script, "\n", &span);
         commands += *span.at != '#') {
        const char *line = copy_span(span), *text = line + strspn(line, BLANKS);
        const char *options = text_after(line, "#SBATCH");
        options = options ? options : text_after(line, "#SLURM");
        is_at_top =
            is_at_top && (!*text || *text == '#') && (!options || add_words(options, &words));
        if (text_after(line, "#PBS"))
            add_pbs_variables(line + strlen("#PBS"), &variables);
    }

    size_t next = 0;
    struct slurm_section section = slurm_read_section(SLURM_SBATCH, &words, &next);
    if (variables.count && !ignores_pbs && !slurm_option(&section, "ignore-pbs")) {
        if (slurm_option(&section, "export"))
            words_insert(&variables, 0, slurm_option(&section, "export"));
        env_set(&section.scanned.found, "export", words_join(&variables, ","));
    }
    return section;
}
