#include "helper/bridges/ssh/allocation.h"

#include <string.h>

#include "base/hostlist.h"
#include "common/io.h"

#define MAX_HOST_FILE_SIZE ((size_t)64 << 20)

bool allocation_has(const char *allocation, const char *host)
{
    if (allocation[0] != '/')
        return host_list_has(allocation, span_of(host));
    const char *lines = read_file(allocation, MAX_HOST_FILE_SIZE).at;
    for (struct span line; lines && text_next_word(&lines, "\n", &line);)
        if (host_matches((struct span){line.at, strcspn(line.at, ", \t\r\n")}, span_of(host)))
            return true;
    return false;
}
