/*
 * The code before the remote command, which asks for the values and reads them from its input.
 *
 * It speaks on standard output, in notes: a one-off word, a letter, a text and a full stop.
 * 1. It names its shell, and adds the terminal's modes if it has one, which it has made raw.
 * 2. If its next input is the key, it notes that it is ready. Otherwise it exits with
 *    STATUS_NOT_RUN, and so the command has run only if that note came.
 * 3. It reads the script, and the login shell runs that.
 *
 * That takes five programs. So a POSIX shell without a terminal first tries the helper, which does
 * it all. */
#ifndef ENVPROP_PREFIX_H
#define ENVPROP_PREFIX_H

#include "base/text.h"
#include "common/shellcode.h"
#include "helper/bridges/driver.h"

enum {
    NOTE_RESTRICTED = 'r', /* in place of step 1: it reads nothing, and the command runs */
    NOTE_READY = 'k',
    NOTE_DONE = 'd', /* the terminal has its modes back */
    NOTE_END = '.',
    MAX_NOTE_SIZE = 256,
    STATUS_NOT_RUN = 197,
};

struct prefix {
    const char *word, *key;
    const char *helper; /* NULL if its path would need quotes */
};

struct prefix prefix_make(const char *helper);
const char *prefix_before(const struct prefix *prefix, const char *command);
/* The script's last command, for a terminal with these modes. */
const char *prefix_restore(const struct prefix *prefix, const char *modes);
/* The script as the prefix reads it. */
const char *prefix_frame(const char *script);
/* On the other host. words are the two halves of the word, and the key. It prints the script, and
 * fails only before it has asked. */
_Noreturn void prefix_ask(char *const words[]);

enum fate script_fate(const char *entry);
/* It ends by running last, a command that is valid in every shell. For the user's command, the
 * shell itself gets functions and the rules for its host too. */
const char *script_for(const struct crossing *crossing, char letter, bool is_for_user,
                       const char *last);

#endif
