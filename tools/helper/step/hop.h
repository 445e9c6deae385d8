/* The start of one program, which the helper prepares and then becomes. */
#ifndef ENVPROP_HOP_H
#define ENVPROP_HOP_H

#include "common/words.h"
#include "plan/edit.h"
#include "plan/state.h"

struct log_item {
    char kind; /* 0 once it is removed */
    uint32_t rule;
    const char *text;
};

struct log {
    struct log_item *items;
    size_t count;
};

void log_add(struct log *log, char kind, uint32_t rule, const char *text);

void log_forget(struct log *log, uint32_t rule);

/* Facts about the job, which outlast the variables that told them. NULL if unknown. */
const char *log_fact(const struct log *log, char kind);
bool log_kind_is_fact(char kind);
void log_forget_fact(struct log *log, char kind);
/* Does nothing if text is NULL. */
void log_note_fact(struct log *log, char kind, const char *text);
/* For a fact that is a set of NAME=VALUE. Others may read the log, so it holds only hashes. */
void log_note_entries(struct log *log, char kind, const struct words *entries);
bool log_has_entry(const struct log *log, char kind, const char *entry);

/* The plan and the state are decoded once. From then on the state is decision.next and log. */
struct hop {
    const char *name; /* the base name that the caller used */
    const char *path; /* NULL until argv[0] has been looked for, in the PATH that the rules leave */
    struct words argv;
    struct words env;
    bool is_command; /* envprop-run's COMMAND */

    const char *container_status; /* only in a container: how it ends without a command, or "0" */
    bool is_login_shell;          /* that has arrived, with all else done */
    int32_t pid; /* the process that is to run the program: this one, or one that has asked */
    bool is_wrapped;
    bool answers;      /* that one has asked, and executes the program next */
    bool is_deferred;  /* the start is to be prepared again there, with these rules applied */
    bool begins_chain; /* and that envprop-run is not nested */
    struct view view;
    struct decision decision;
    struct log log;
    struct words limits;              /* NAME=VALUE */
    int output;                       /* a descriptor, or 0 for none */
    const char *output_path, *folder; /* the latter of --chdir, or NULL */
    /* Where the program is not to be found as by execvp. It ends the process if there is none. */
    const char *(*find_program)(struct hop *hop);
    /* In place of an exec, for an answer or a bridge that has to stay. It does not return. */
    void (*run)(const struct hop *hop);
};

/* A rule with words that has become due, filled in. */
struct wrap {
    const struct rule *rule;
    struct words words;
};

/* What applying the rules leaves to do. */
struct outcome {
    struct wrap *wraps;
    size_t wrap_count;
    struct wrap *others; /* of those with words */
    size_t other_count;
    bool has_selected_program;
    struct words inherited_globs; /* of --unset-inherited */
    struct words applied; /* the rules for less than the whole job, as options with their values */
};

void hop_decode(struct hop *hop);
/* Brings the view up to date with env and the applied rules. */
void hop_index(struct hop *hop);
/* ENVPROP_STATE=... */
const char *hop_encode(const struct hop *hop);

/* The file that would start now; empty if there is none. */
const char *hop_program(const struct hop *hop);

/* "rank 3", or the program's name outside a rank. */
const char *hop_label(const struct hop *hop);
/* From here on, the rule's value is a secret. */
void hop_note_secret(struct hop *hop, struct rule *rule);
/* Ends this rank, naming it and the rule. */
_Noreturn void stop_rank(const struct hop *hop, const struct rule *rule, const char *fault);
/* For a program that has no use for the library. */
struct words env_without_chain(const struct words *env);

#endif
