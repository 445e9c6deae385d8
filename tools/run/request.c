#include "run/request.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"

void request_add(struct request *request, struct directive directive)
{
    APPEND(request->directives, request->count, directive);
}

const char *path_from(const struct origin *origin, const char *path)
{
    if (path[0] == '/')
        return path;
    const char *folder = origin->folder ? origin->folder : get_current_dir_name();
    if (!folder)
        fail("%s: the working directory: %s", origin->where, strerror(errno));
    while (text_after(path, "./"))
        path += 2;
    return format("%s/%s", text_equal(folder, "/") ? "" : folder, path);
}
