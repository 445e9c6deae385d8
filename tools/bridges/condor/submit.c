#include "bridges/condor/submit.h"

#include <string.h>
#include <strings.h>

#include "base/glob.h"
#include "common/io.h"
#include "common/memory.h"

#define MAX_SUBMIT_FILE_SIZE ((size_t)256 << 20)
#define BLANKS " \t\r"

enum {
    MAX_INCLUDE_DEPTH = 8,
    MAX_INCLUDES = 256,
};

struct reader {
    struct submit *submit;
    const struct words *overrides;
    unsigned depth, includes, open_conditions;
};

static void read_text(struct reader *reader, const char *text);

static bool is_one_of(const char *key, const char *first, const char *second)
{
    return !strcasecmp(key, first) || !strcasecmp(key, second);
}

static void assign(struct reader *reader, const char *line)
{
    const char *key = trimmed(entry_name(line));
    bool is_getenv = is_one_of(key, "getenv", "get_env");
    if (is_one_of(key, "+Environment", "MY.Environment") || !strcasecmp(key, "environment2"))
        reader->submit->doubt = format("the file sets %s", key);
    if (!is_getenv && !is_one_of(key, "environment", "env"))
        return;
    struct submit_command *command =
        is_getenv ? &reader->submit->getenv : &reader->submit->environment;
    command->spelling = key;
    command->current = trimmed(span_of(entry_value(line)));
    /* A value under a condition may or may not hold. */
    if (reader->open_conditions && !words_have(&command->queued, command->current))
        words_add(&command->queued, command->current);
}

static void note_values(struct submit *submit)
{
    struct submit_command *commands[] = {&submit->getenv, &submit->environment};
    for (size_t i = 0; i < 2; i++) {
        const char *value = commands[i]->current ? commands[i]->current : "";
        if (!words_have(&commands[i]->queued, value))
            words_add(&commands[i]->queued, value);
    }
}

static void queue(struct reader *reader)
{
    for (size_t i = 0; i < reader->overrides->count; i++)
        assign(reader, reader->overrides->at[i]);
    note_values(reader->submit);
}

static void include(struct reader *reader, const char *line)
{
    const char *colon = strchr(line, ':'), *file = trimmed(span_of(colon + 1));
    const char *keywords = copy_span((struct span){line, (size_t)(colon - line)});
    if (strcasestr(keywords, "command") || strpbrk(file, "$|") ||
        reader->depth >= MAX_INCLUDE_DEPTH || ++reader->includes > MAX_INCLUDES) {
        reader->submit->doubt = format("envprop cannot follow '%s'", line);
        return;
    }
    const char *text = read_file(file, MAX_SUBMIT_FILE_SIZE).at;
    reader->depth++;
    read_text(reader, text ? text : "");
    reader->depth--;
}

static void read_statement(struct reader *reader, const char *line)
{
    const char *first = copy_span((struct span){line, strcspn(line, BLANKS ":=")});
    const char *rest = line + strlen(first);
    if (!strcasecmp(first, "queue") && rest[strspn(rest, BLANKS)] != '=') {
        queue(reader);
    } else if (!strcasecmp(first, "if")) {
        note_values(reader->submit);
        reader->open_conditions++;
    } else if (!strcasecmp(first, "endif")) {
        reader->open_conditions -= reader->open_conditions > 0;
    } else if (!strcasecmp(first, "include") && text_has(line, ':')) {
        include(reader, line);
    } else if (text_has(line, '=')) {
        assign(reader, line);
    }
}

static void read_text(struct reader *reader, const char *text)
{
    struct words parts = {0};
    for (struct span span; text_next_word(&text, "\r\n", &span);) {
        const char *line = trimmed(span);
        size_t size = strlen(line);
        if (line[0] == '#')
            continue;
        bool continues = size && line[size - 1] == '\\';
        words_add(&parts, copy_span((struct span){line, size - continues}));
        if (continues)
            continue;
        read_statement(reader, words_join(&parts, ""));
        parts.count = 0;
    }
}

void submit_read_text(struct submit *submit, const char *text, const struct words *overrides)
{
    struct reader reader = {.submit = submit, .overrides = overrides};
    read_text(&reader, text);
    queue(&reader); /* as -queue does */
}

static bool abbreviates(const char *word, glob_set names)
{
    const char *typed = word + strspn(word, "-");
    while (*names && !text_after(*names, typed))
        names++;
    return *typed && *names;
}

struct submit submit_read(const struct words *argv)
{
    struct submit submit = {.append_place = argv->count};
    struct words overrides = {0}, statements = {0};
    const char *file = "/dev/stdin";
    for (size_t i = 1; i < submit.append_place; i++) {
        const char *word = argv->at[i], *value = i + 1 < argv->count ? argv->at[i + 1] : "";
        if (word[0] != '-' && text_has(word, '='))
            words_add(&statements, word);
        else if (word[0] != '-')
            file = word;
        else if (abbreviates(word, SET("help", "version", "capabilities", "interactive")))
            submit.submits_nothing = true;
        else if (abbreviates(word, SET("queue")))
            submit.append_place = i;
        else if (abbreviates(word, SET("append")))
            words_add(&overrides, value), i++;
        else if (abbreviates(word, SET("file")))
            file = value, i++;
        else if (!abbreviates(word, SET("debug", "disable")) &&
                 abbreviates(copy_span((struct span){word, strcspn(word, ":")}),
                             SET("name", "remote", "pool", "addr", "batch-name", "batch-id", "dump",
                                 "dry-run", "maxjobs", "password", "stm")))
            i++;
    }
    const char *text = submit.submits_nothing ? NULL : peek_file(file, MAX_SUBMIT_FILE_SIZE).at;
    if (text)
        submit_read_text(&submit, format("%s\n%s", words_join(&statements, "\n"), text),
                         &overrides);
    else if (!submit.submits_nothing)
        submit.doubt = format("%s cannot be read", file);
    return submit;
}
