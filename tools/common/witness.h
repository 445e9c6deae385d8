/*
 * A witness is an idle child that blocks every signal. Its parent asks it whether a signal has
 * reached it too, and so learns whether the sender meant the parent alone or many processes.
 */
#ifndef ENVPROP_WITNESS_H
#define ENVPROP_WITNESS_H

#include <signal.h>
#include <stdbool.h>

/* Not "envprop-...": pkill envprop would then look like a signal for the whole job. */
#define WITNESS_NAME "signal-witness"

struct witness {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* For a program with options of its own. argv is main's, and the user's command begins at count. */
void witness_note_own_words(char *const argv[], size_t count);

/* Call these two with all signals blocked. A witness ends when its parent does. */
struct witness witness_start(bool has_own_group);
void witness_end(struct witness *witness);

/* Whether the witness has got this signal from the same sender since it was last asked. This is
 * safe in a signal handler. */
bool witness_has_seen(const struct witness *witness, const siginfo_t *signal);

#endif
