#include "bridges/ssh/options.h"

#include "base/glob.h"
#include "common/memory.h"

#define FLAG_LETTERS "1246ACGKMNTVXYZafgknqstvxy"
#define VALUE_LETTERS "BDEFIJLOPQRSWbceilmopw"

static bool parse_option_word(const struct words *argv, size_t *next, struct ssh_call *call)
{
    for (const char *at = argv->at[(*next)++] + 1; *at; at++) {
        struct ssh_option option = {*at, NULL};
        if (text_has(VALUE_LETTERS, *at)) {
            option.value = at[1] ? at + 1 : argv->at[*next];
            *next += !at[1];
            APPEND(call->options, call->option_count, option);
            return option.value != NULL;
        }
        if (!text_has(FLAG_LETTERS, *at))
            return false;
        APPEND(call->options, call->option_count, option);
    }
    return true;
}

bool ssh_call_parse(const struct words *argv, struct ssh_call *call)
{
    *call = (struct ssh_call){.command = ""};
    bool options_ended = false;
    size_t next = 1;
    /* Options may follow the destination, too. */
    while (next < argv->count) {
        const char *word = argv->at[next];
        if (!options_ended && text_equal(word, "--")) {
            options_ended = true;
            next++;
        } else if (!options_ended && word[0] == '-' && word[1]) {
            if (!parse_option_word(argv, &next, call))
                return false;
        } else if (!call->destination) {
            call->destination = argv->at[next++];
        } else {
            call->command = words_join(&(struct words){argv->at + next, argv->count - next}, " ");
            break;
        }
    }
    return true;
}

static size_t count_options(const struct ssh_call *call, const char *letters)
{
    size_t count = 0;
    for (size_t i = 0; i < call->option_count; i++)
        count += text_has(letters, call->options[i].letter);
    return count;
}

bool ssh_call_has(const struct ssh_call *call, const char *letters)
{
    return count_options(call, letters) > 0;
}

bool ssh_call_has_only(const struct ssh_call *call, const char *letters)
{
    return count_options(call, letters) == call->option_count;
}

/* Restricted servers match these commands by their exact text. */
static bool is_file_transfer(const char *command)
{
    struct words words = words_split(command, " ");
    if (!words.count)
        return false;
    const char *program = text_base_name(words.at[0]);
    bool is_git = text_equal(program, "git") && words.count > 1;
    if (glob_match_any("git-upload-* git-receive-pack git-lfs-* sftp-server",
                       span_of(is_git ? format("git-%s", words.at[1]) : program)))
        return true;
    if (text_equal(program, "scp"))
        return words_have(&words, "-t") || words_have(&words, "-f");
    return glob_match(span_of("*rsync* --server *"), span_of(command));
}

bool ssh_call_runs_command(const struct ssh_call *call)
{
    return *call->command && call->destination[0] != '-' && !ssh_call_has(call, "NWOGQVZs") &&
           !is_file_transfer(call->command);
}

void ssh_call_spell(const struct ssh_call *call, const char *except, struct words *argv)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (!text_has(except, call->options[i].letter))
            WORDS_ADD(argv, format("-%c", call->options[i].letter), call->options[i].value);
    words_add(argv, call->destination);
}
