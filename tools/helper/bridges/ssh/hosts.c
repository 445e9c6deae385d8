#include "helper/bridges/ssh/hosts.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "common/io.h"
#include "common/memory.h"
#include "helper/bridges/ssh/call.h"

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

static const char *own_domain(const struct hop *hop)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    if (strchr(name, '.'))
        return format("%s", strchr(name, '.'));
    /* A static program cannot use the name service itself. */
    struct words domain = words_split(ASK_OTHER(hop, "/bin/hostname", "-d"), "\n");
    return domain.count ? format(".%s", domain.at[0]) : NULL;
}

static bool is_on_site(const struct hop *hop, const char *host, bool is_behind_proxy)
{
    const char *domain = strchr(host, '.');
    if (!domain) /* but neither an IPv6 address nor an IPv4 address as one number */
        return !is_behind_proxy && !strchr(host, ':') && host[strspn(host, "0123456789")] &&
               !text_after(host, "0x");
    const char *own = own_domain(hop);
    return own && !strcasecmp(domain, own);
}

/* FreeIPA has one for all hosts, which connects straight to them. */
static bool leads_elsewhere(const char *proxy_command)
{
    struct words words = words_split(proxy_command, " \t");
    bool is_straight = true;
    for (size_t i = 0; i < words.count; i++)
        is_straight &= IS_ANY(span_of(text_base_name(words.at[i])), "exec",
                              "sss_ssh_knownhostsproxy", "nc", "ncat", "netcat", "-[46p]", "%[hp]");
    return !is_straight;
}

bool host_belongs_to_job(const struct hop *hop, const char *typed, const struct words *settings)
{
    const char *resolved = setting(settings, "hostname");
    bool is_behind_proxy =
        leads_elsewhere(setting(settings, "proxycommand")) || *setting(settings, "proxyjump");
    bool is_loopback = IS_ANY(span_of(resolved), "localhost*", "*.localhost", "ip6-lo*", "loopback",
                              "127.*", "::1");
    if (is_loopback && (is_behind_proxy || !text_equal(setting(settings, "port"), "22")))
        return false; /* a tunnel, whose other end may be anywhere */
    const char *allocation = log_fact(&hop->log, LOG_ALLOCATION);
    if (!allocation)
        return is_on_site(hop, resolved, is_behind_proxy);

    const char *short_name = copy_span((struct span){resolved, strcspn(resolved, ".")});
    return allocation_has(allocation, resolved) || allocation_has(allocation, typed) ||
           (allocation_has(allocation, short_name) && is_on_site(hop, resolved, is_behind_proxy));
}
