/* The ssh bridge: decides whether a call is followed, and by which way the values go. */
#include <string.h>
#include <unistd.h>

#include "bridges/bridges.h"
#include "bridges/ssh/feed.h"
#include "bridges/ssh/hosts.h"
#include "bridges/ssh/options.h"
#include "bridges/ssh/script.h"
#include "common/io.h"
#include "common/memory.h"
#include "launch/trace.h"

static struct {
    struct launch *launch;
    struct ssh_call call;
    struct words env;      /* for ssh itself, which needs no library */
    struct words settings; /* the lines of ssh -G */
    const char *host;
    bool has_input, has_terminal;
} session;

static struct words ask_settings(struct words *argv)
{
    words_insert(argv, 0, "-G");
    words_insert(argv, 0, session.launch->argv.at[0]);
    return words_split(output_of(session.launch->path, argv, &session.env), "\n");
}

/* Empty if ssh did not name it. */
static const char *setting(const struct words *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *rest = text_after(settings->at[i], name);
        if (rest && *rest == ' ')
            return rest + 1;
    }
    return "";
}

static bool is_on(const char *name)
{
    const char *value = setting(&session.settings, name);
    return text_equal(value, "yes") || text_equal(value, "true");
}

static const char *host_of(const char *destination)
{
    const char *after_scheme = text_after(destination, "ssh://");
    const char *at = strrchr(destination, '@');
    const char *host = at ? at + 1 : after_scheme ? after_scheme : destination;
    return after_scheme ? copy_span((struct span){host, strcspn(host, ":/")}) : host;
}

static bool is_own_user(void)
{
    /* Without a configuration, ssh names the local user. */
    struct words argv = {0};
    WORDS_ADD(&argv, "-F", "/dev/null", "localhost");
    struct words plain = ask_settings(&argv);
    return text_equal(setting(&session.settings, "user"), setting(&plain, "user"));
}

static bool starts_daemon(void)
{
    struct words words = words_split(session.call.command, " \t\n;&|()'\"");
    for (size_t i = 0; i < words.count; i++)
        if (is_daemon(text_base_name(words.at[i])))
            return true;
    return false;
}

/* What a launcher's helper does with ssh is no part of the launch. */
static bool is_launchers_call(void)
{
    const struct state *state = &session.launch->decision.next;
    return state->role == ROLE_LAUNCHER &&
           (!(state->flags & STATE_BESIDE_RANKS) || starts_daemon());
}

static bool is_followed(void)
{
    const struct launch *launch = session.launch;
    const char *resolved = setting(&session.settings, "hostname");
    if (launch->is_command || is_launchers_call() ||
        launch->decision.next.flags & STATE_FOLLOWS_SSH ||
        plan_lists(&launch->view.plan, ITEM_HOSTS, session.host))
        return true;
    return *resolved && (plan_lists(&launch->view.plan, ITEM_HOSTS, resolved) ||
                         (host_belongs_to_job(launch, session.host, resolved) && is_own_user()));
}

static void pass_through_file(const char *header)
{
    struct launch *launch = session.launch;
    struct words first = {0}, argv = {0};
    WORDS_ADD(&first, launch->argv.at[0], "-T", "-oClearAllForwardings=yes", "-oControlMaster=no",
              "-oPermitLocalCommand=no", "-oIgnoreUnknown=*", "-oStdinNull=no",
              "-oForkAfterAuthentication=no");
    ssh_call_spell(&session.call, "tnfM", &first);

    const char *file = feed_through_file(header, launch->path, &first, &session.env);
    if (!file) {
        notice("nothing was passed on to %s: the connection for the values failed", session.host);
        return;
    }
    words_add(&argv, launch->argv.at[0]);
    ssh_call_spell(&session.call, "", &argv);
    words_add(&argv, script_command(session.call.command, session.host, file));
    launch->argv = argv;
}

static void pass_before_input(const char *header)
{
    struct launch *launch = session.launch;
    struct words argv = {0};
    words_add(&argv, launch->argv.at[0]);
    if (!session.settings.count && !ssh_call_has(&session.call, "t") &&
        !text_equal(launch->name, "rsh"))
        words_add(&argv, "-T");
    if (is_on("stdinnull"))
        words_add(&argv, "-oStdinNull=no");
    if (ssh_call_has(&session.call, "f")) /* which would also mean -n */
        words_add(&argv, "-oForkAfterAuthentication=yes");
    ssh_call_spell(&session.call, "nf", &argv);
    words_add(&argv, script_command(session.call.command, session.host, NULL));
    launch->argv = argv;

    if (session.has_input)
        feed_before_input(header);
    else
        feed_alone(header);
}

static bool read_settings(void)
{
    const struct ssh_call *call = &session.call;
    /* A launcher's plain call is on the path of every job, and needs no questions asked. */
    if (!is_launchers_call() || !ssh_call_has_only(call, "qx")) {
        struct words argv = {0};
        ssh_call_spell(call, "", &argv);
        words_add(&argv, ":");
        session.settings = ask_settings(&argv);
    }
    const char *type = setting(&session.settings, "sessiontype");
    if (*type && !text_equal(type, "default"))
        return false;
    trace_note(TAG_HOST, session.host);
    if (!is_followed()) {
        trace_end(END_FOREIGN_HOST);
        notice("nothing was passed on to %s, which is not one of the job's hosts or is another "
               "user's login; --hosts %s allows it",
               call->destination, shell_quoted(session.host));
        return false;
    }

    session.has_input =
        !ssh_call_has(call, "nf") && !is_on("stdinnull") && !is_on("forkafterauthentication");
    session.has_terminal = text_equal(setting(&session.settings, "requesttty"), "force") ||
                           (is_on("requesttty") && session.has_input && isatty(STDIN_FILENO));
    if (session.has_terminal || !ssh_call_has(call, "f") ||
        *setting(&session.settings, "forkafterauthentication"))
        return true;
    notice("nothing was passed on to %s: ssh -f needs OpenSSH 8.7", session.host);
    return false;
}

static bool read_call(struct crossing *crossing)
{
    struct launch *launch = session.launch = crossing->launch;
    session.env = env_without_chain(&launch->env);
    launch->decision.next.prepared_path = launch->decision.next.prepared_pid = 0;
    if (!ssh_call_parse(&launch->argv, &session.call)) {
        notice("nothing was passed on by %s: an option of it is unknown or lacks its value",
               launch->name);
    } else if (ssh_call_runs_command(&session.call)) {
        session.host = host_of(session.call.destination);
        if (read_settings())
            return true;
    }
    launch->env = session.env;
    return false;
}

static void rewrite(struct crossing *crossing)
{
    (session.has_terminal ? pass_through_file
                          : pass_before_input)(script_header(crossing, session.host));
    crossing->launch->env = session.env;
}

const struct bridge ssh_bridge = {read_call, script_fate, .rewrite = rewrite};
