/* Runs a saved launch, as envprop-run would run its rules here. */
#ifndef ENVPROP_REPLAY_H
#define ENVPROP_REPLAY_H

_Noreturn void run_saved_launch(const char *path, char *const arguments[]);

#endif
