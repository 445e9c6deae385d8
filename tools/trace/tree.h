/* The folded tree, for people and for scripts. */
#ifndef ENVPROP_TREE_H
#define ENVPROP_TREE_H

#include <stdio.h>

#include "trace/model.h"

void print_tree(FILE *out, struct trace *trace);
void print_json(FILE *out, struct trace *trace);

#endif
