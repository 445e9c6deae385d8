#include "run/keys.h"

#include "run/spelling.h"

const struct option_row *option_for_key(const struct request *request, const char *key)
{
    for (const struct option_row *row = request->options; row->name; row++)
        if (!row->only_on_command_line && text_equal(row->name, key))
            return row;
    return NULL;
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
