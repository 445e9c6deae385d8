/* The ssh bridge: decides whether a call is followed, and by which way the values go. */
#include <string.h>
#include <unistd.h>

#include "bridges/driver.h"
#include "bridges/ssh/feed.h"
#include "bridges/ssh/hosts.h"
#include "bridges/ssh/options.h"
#include "bridges/ssh/script.h"
#include "common/io.h"
#include "common/message.h"
#include "launch/trace.h"

struct session {
    struct launch *launch;
    struct ssh_call call;
    struct words env;      /* for ssh itself, which needs no library */
    struct words settings; /* the lines of ssh -G */
    const char *host;
};

static struct words ask_settings(const struct session *session, struct words *argv)
{
    words_insert(argv, 0, "-G");
    words_insert(argv, 0, session->launch->argv.at[0]);
    return words_split(output_of(session->launch->path, argv, &session->env), "\n");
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

static bool is_on(const struct session *session, const char *name)
{
    const char *value = setting(&session->settings, name);
    return text_equal(value, "yes") || text_equal(value, "true");
}

static const char *host_of(const char *destination)
{
    const char *after_scheme = text_after(destination, "ssh://");
    const char *at = strrchr(destination, '@');
    const char *host = at ? at + 1 : after_scheme ? after_scheme : destination;
    return after_scheme ? copy_span((struct span){host, strcspn(host, ":/")}) : host;
}

static bool is_own_user(const struct session *session)
{
    /* Without a configuration, ssh names the local user. */
    struct words argv = {0};
    WORDS_ADD(&argv, "-F", "/dev/null", "localhost");
    struct words plain = ask_settings(session, &argv);
    return text_equal(setting(&session->settings, "user"), setting(&plain, "user"));
}

static bool is_followed(const struct session *session)
{
    const struct launch *launch = session->launch;
    const char *resolved = setting(&session->settings, "hostname");
    if (launch->is_command || launch->decision.next.role == ROLE_LAUNCHER ||
        launch->decision.next.flags & STATE_FOLLOWS_SSH ||
        plan_lists(&launch->view.plan, ITEM_HOSTS, session->host))
        return true;
    return *resolved &&
           (plan_lists(&launch->view.plan, ITEM_HOSTS, resolved) ||
            (host_belongs_to_job(launch, session->host, resolved) && is_own_user(session)));
}

static void pass_through_file(struct session *session)
{
    struct launch *launch = session->launch;
    struct words first = {0}, argv = {0};
    WORDS_ADD(&first, launch->argv.at[0], "-T", "-oClearAllForwardings=yes", "-oControlMaster=no",
              "-oPermitLocalCommand=no", "-oIgnoreUnknown=*", "-oStdinNull=no",
              "-oForkAfterAuthentication=no");
    ssh_call_spell(&session->call, "tnfM", &first);
    const char *header = script_header(launch, session->host);
    const char *file = feed_through_file(header, launch->path, &first, &session->env);
    if (!file) {
        notice("nothing was passed on to %s: the connection for the values failed", session->host);
        return;
    }
    words_add(&argv, launch->argv.at[0]);
    ssh_call_spell(&session->call, "", &argv);
    words_add(&argv, script_command(session->call.command, session->host, file));
    launch->argv = argv;
}

static void pass_before_input(struct session *session, bool has_input)
{
    struct launch *launch = session->launch;
    struct words argv = {0};
    words_add(&argv, launch->argv.at[0]);
    if (!session->settings.count && !ssh_call_has(&session->call, "t") &&
        !text_equal(launch->name, "rsh"))
        words_add(&argv, "-T");
    if (is_on(session, "stdinnull"))
        words_add(&argv, "-oStdinNull=no");
    if (ssh_call_has(&session->call, "f")) /* which would also mean -n */
        words_add(&argv, "-oForkAfterAuthentication=yes");
    ssh_call_spell(&session->call, "nf", &argv);
    words_add(&argv, script_command(session->call.command, session->host, NULL));
    launch->argv = argv;

    const char *header = script_header(launch, session->host);
    if (has_input)
        feed_before_input(header);
    else
        feed_alone(header);
}

static void follow(struct session *session)
{
    const struct ssh_call *call = &session->call;
    /* A launcher's plain call is on the path of every job, and needs no questions asked. */
    if (session->launch->decision.next.role != ROLE_LAUNCHER || !ssh_call_has_only(call, "qx")) {
        struct words argv = {0};
        ssh_call_spell(call, "", &argv);
        words_add(&argv, ":");
        session->settings = ask_settings(session, &argv);
    }
    const char *type = setting(&session->settings, "sessiontype");
    if (*type && !text_equal(type, "default"))
        return;
    trace_note(TAG_HOST, session->host);
    if (!is_followed(session)) {
        trace_note(TAG_END, "not one of the job's hosts");
        notice("nothing was passed on to %s, which is not one of the job's hosts or is another "
               "user's login; --hosts %s allows it",
               call->destination, shell_quoted(session->host));
        return;
    }

    bool has_input = !ssh_call_has(call, "nf") && !is_on(session, "stdinnull") &&
                     !is_on(session, "forkafterauthentication");
    if (text_equal(setting(&session->settings, "requesttty"), "force") ||
        (is_on(session, "requesttty") && has_input && isatty(STDIN_FILENO)))
        pass_through_file(session);
    else if (ssh_call_has(call, "f") && !*setting(&session->settings, "forkafterauthentication"))
        notice("nothing was passed on to %s: ssh -f needs OpenSSH 8.7", session->host);
    else
        pass_before_input(session, has_input);
}

void bridge_ssh(struct launch *launch)
{
    struct session session = {.launch = launch, .env = env_without_chain(&launch->env)};
    if (!ssh_call_parse(&launch->argv, &session.call)) {
        notice("nothing was passed on by %s: an option of it is unknown or lacks its value",
               launch->name);
    } else if (ssh_call_runs_command(&session.call)) {
        session.host = host_of(session.call.destination);
        follow(&session);
    }
    launch->env = session.env;
}
