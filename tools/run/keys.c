#include "run/keys.h"

#include <string.h>

#include "common/memory.h"

const struct option_row *option_for_key(const struct request *request, const char *key)
{
    for (const struct option_row *row = request->options; row->name; row++)
        if (!row->only_on_command_line && text_equal(row->name, key))
            return row;
    return NULL;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

static size_t edit_distance(const char *typed, const char *known)
{
    size_t size = strlen(known), *row = allocate((size + 1) * sizeof *row);
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t replaced = diagonal + ((*typed | ' ') != (known[j - 1] | ' '));
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[size];
}

const char *nearest_name(const struct request *request, const char *typed, const char *nearest,
                         bool on_command_line)
{
    for (const struct option_row *row = request->options; row->name; row++)
        if ((on_command_line || !row->only_on_command_line) &&
            edit_distance(typed, row->name) < edit_distance(typed, nearest))
            nearest = row->name;
    return nearest;
}

void option_apply(struct request *request, const struct option_row *row, const char *value,
                  struct origin origin)
{
    if (row->handle)
        row->handle(request,
                    (struct directive){.kind = row->kind, .text = value, .origin = origin});
}
