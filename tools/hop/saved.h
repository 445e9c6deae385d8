/* Runs a saved launch, as envprop-run would run its rules here. */
#ifndef ENVPROP_HOP_SAVED_H
#define ENVPROP_HOP_SAVED_H

_Noreturn void run_saved_launch(const char *path, char *const arguments[]);

#endif
