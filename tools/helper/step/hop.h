/* The start of one program, which the helper prepares and then becomes. */
#ifndef ENVPROP_HOP_H
#define ENVPROP_HOP_H

#include "common/words.h"
#include "helper/step/log.h"
#include "plan/edit.h"

/* The plan and the state are decoded once. From then on the state is decision.next and log. */
struct hop {
    const char *name; /* the base name that the caller used */
    const char *path; /* NULL until argv[0] has been looked for, in the PATH that the rules leave */
    struct words argv;
    struct words env;
    bool is_command; /* envprop-run's COMMAND */
    bool is_slurm_task;
    const char *container_status; /* only in a container: how it ends without a command, or "0" */
    bool is_login_shell;          /* that has arrived, with all else done */
    int32_t task_pid;             /* in a prolog, the task that it prepares; else 0 */
    bool begins_chain;            /* and that envprop-run is not nested */
    struct view view;
    struct decision decision;
    struct log log;
    struct words left_names, left_causes; /* of optional rules, until they are told */
    struct words limits;                  /* NAME=VALUE */
    int output;                           /* a descriptor, or 0 for none */
    /* In place of an exec, for a bridge that has to stay. It does not return. */
    void (*run)(const struct hop *hop);
};

void hop_decode(struct hop *hop);
/* Brings the view up to date with env and the applied rules. */
void hop_index(struct hop *hop);
/* ENVPROP_STATE=... */
const char *hop_encode(const struct hop *hop);

/* "rank 3", or the program's name outside a rank. */
const char *hop_label(const struct hop *hop);
/* From here on, the rule's value is a secret. */
void hop_note_secret(struct hop *hop, struct rule *rule);
/* Ends this rank, naming it and the rule. */
_Noreturn void stop_rank(const struct hop *hop, const struct rule *rule, const char *fault);

#endif
