#include "helper/bridges/ssh/call.h"
#include "support.h"

/* "OPTIONS HOST|COMMAND", "alone" or "unknown". */
static const char *reading(const char *line)
{
    struct words argv = split(line), spelled = {0};
    struct ssh_call call;
    if (!ssh_call_parse(&argv, &call))
        return "unknown";
    if (!ssh_call_opens_shell(&call))
        return "alone";
    ssh_call_spell(&call, "n", &spelled);
    return format("%s|%s", words_join(&spelled, " "), call.command);
}

Test(ssh_call, reads_options_as_openssh_does)
{
    cr_assert_str_eq(reading("ssh -xnp22 h -l me cmd -p 5"), "-x -p 22 h -l me|cmd -p 5");
    cr_assert_str_eq(reading("ssh -- h -p 5"), "h|-p 5");
    cr_assert_str_eq(reading("ssh h -- -p 5"), "h|-p 5");
    cr_assert_str_eq(reading("ssh -o -n h cmd"), "-o -n h|cmd");
    cr_assert_str_eq(reading("ssh h -p"), "unknown");
    cr_assert_str_eq(reading("ssh --long h cmd"), "unknown");
}

Test(ssh_call, leaves_tunnels_and_transfers_alone)
{
    static const char *const lines[] = {
        "ssh",
        "ssh -N h x",
        "ssh -W a:1 h x",
        "ssh -s -- h sftp",
        "ssh h scp -r -t .",
        "ssh h sudo /usr/bin/rsync --server -e. . x",
        "ssh h git-upload-pack 'x'",
        "ssh h git receive-pack 'x'",
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        cr_assert_str_eq(reading(lines[i]), "alone", "%s", lines[i]);
    cr_assert_str_eq(reading("ssh h git status"), "h|git status");
    cr_assert_str_eq(reading("ssh h scp a b; rm -f b"), "h|scp a b; rm -f b");
}
