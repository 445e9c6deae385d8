/* The ssh bridge: decides whether a call is followed, and sets up the relay for it. */
#include <string.h>
#include <unistd.h>

#include "base/script.h"
#include "common/memory.h"
#include "helper/bridges/ssh/call.h"
#include "helper/bridges/ssh/hosts.h"
#include "helper/bridges/ssh/prefix.h"
#include "helper/bridges/ssh/relay.h"
#include "helper/step/recording.h"
#include "plan/secrets.h"

/* A daemon's input is not waited for, and nobody can type a password for a second call. */
enum {
    SECONDS_FOR_PREFIX = 8,
    SECONDS_FOR_DAEMON = 60,
};

static const char *const names_of_account[] = {"HOME", "USER", "LOGNAME", "MAIL", "SHELL", NULL};
static struct ssh_call call;
static struct words settings;
static struct words env; /* for ssh itself, which needs no library */
static struct relay relay;

static const char *host_of(const char *destination)
{
    const char *after_scheme = text_after(destination, "ssh://");
    const char *at = strrchr(destination, '@');
    const char *host = at ? at + 1 : after_scheme ? after_scheme : destination;
    return after_scheme ? copy_span((struct span){host, strcspn(host, ":/")}) : host;
}

/* accelerate stores its whole environment in .deepspeed_env, and later launches export that. */
static const char *without_stale_chain(const char *command)
{
    char *text = format("%s", command);
    for (char *at = text; (at = strstr(at, "export ENVPROP_")); at++) {
        struct span name = entry_name(at + strlen("export "));
        if (name_is_of_chain(name))
            memcpy(at, ":     ", sizeof "export" - 1);
    }
    return text;
}

/* What a launcher's helper does with ssh is no part of the launch. */
static bool is_launchers_call(const struct state *state)
{
    return (state->role == ROLE_LAUNCHER && !(state->flags & STATE_BESIDE_RANKS)) ||
           ssh_call_starts_daemon(&call);
}

static bool is_own_user(const struct hop *hop)
{
    /* Without a configuration, ssh names the local user. */
    struct ssh_call bare = {.destination = "localhost"};
    words_add(&bare.options.found, "F=/dev/null");
    struct words plain = ssh_settings(hop, &bare, NULL);
    return text_equal(setting(&settings, "user"), setting(&plain, "user"));
}

static bool is_followed(const struct hop *hop)
{
    const struct state *state = &hop->decision.next;
    if (hop->is_command || is_launchers_call(state) || state->flags & STATE_FOLLOWS_SSH ||
        plan_lists(&hop->view.plan, ITEM_HOSTS, span_of(relay.host)))
        return true;
    return settings.count &&
           (plan_lists(&hop->view.plan, ITEM_HOSTS, span_of(setting(&settings, "hostname"))) ||
            (host_belongs_to_job(hop, relay.host, &settings) && is_own_user(hop)));
}

static bool refuse(const char *cause)
{
    if (!relay.crossing.is_idle)
        notice("nothing was passed on to %s: %s", relay.host, cause);
    return false;
}

/* An interactive login is no part of a job. */
static bool tell_of_login(const struct hop *hop)
{
    settings = ssh_settings(hop, &call, NULL);
    if (!text_equal(setting(&settings, "sessiontype"), "default") &&
        *setting(&settings, "sessiontype"))
        return false;
    if (*setting(&settings, "remotecommand"))
        return refuse("its command comes from RemoteCommand; give it on ssh's command line");
    return !isatty(STDIN_FILENO) &&
           refuse("ssh has no command; for a script on its input, give it sh -s");
}

static void spell_prefixed(const struct hop *hop, const char *command)
{
    struct words *argv = &relay.prefixed;
    words_add(argv, hop->argv.at[0]);
    if (setting_is_on(&settings, "stdinnull"))
        words_add(argv, "-oStdinNull=no");
    if (ssh_call_has(&call, "f")) /* which would also mean -n */
        words_add(argv, "-oForkAfterAuthentication=yes");
    ssh_call_spell(&call, "nf", argv);
    words_add(argv, command);
}

/* Only a program that has shown itself to be OpenSSH sees the command with -G: another might run
 * it. "Match command" came after this setting did. */
static bool may_match_command(void)
{
    return *setting(&settings, "obscurekeystroketiming");
}

struct command_names {
    struct words known, found;
};

static void add_if_known(struct span name, void *context)
{
    struct command_names *names = context;
    if (words_have(&names->known, copy_span(name)))
        words_add_new(&names->found, copy_span(name));
}

/* The remote shell has no library, which would record the names in its script. */
static void trace_names_in_command(const struct hop *hop)
{
    if (!hop->view.plan.is_trial || ssh_call_starts_daemon(&call))
        return;
    struct command_names names = {.known = trace_names_of_job(hop)};
    struct script_scan *scan = allocate(sizeof *scan);
    scan->take_name = add_if_known;
    scan->context = &names;
    scan->follows_scripts = true;
    scan->envp = words_vector(&hop->env);
    script_scan_text(scan, call.command, true, env_get(&hop->env, "HOME"));
    const char *program = ssh_call_program(&call);
    if (program && is_shell(span_of(text_base_name(program)))) /* as in ssh HOST bash -s <SCRIPT */
        script_scan_file(scan, "/proc/self/fd/0", true);
    for (size_t i = 0; i < names.found.count; i++)
        trace_note(TAG_NAMED, names.found.at[i]);
}

static bool read_settings(const struct hop *hop)
{
    settings = ssh_settings(hop, &call, ":");
    if (may_match_command())
        settings = ssh_settings(hop, &call, call.command);
    const char *type = setting(&settings, "sessiontype");
    if (*type && !text_equal(type, "default"))
        return false;
    trace_note(TAG_HOST, relay.host);
    const char *program = hop->view.plan.trace_folder ? ssh_call_program(&call) : NULL;
    if (program && !is_secret_word(&hop->view.plan, program))
        trace_note(TAG_REMOTE, program);
    trace_names_in_command(hop);
    if (!is_followed(hop)) {
        trace_end(END_FOREIGN_HOST);
        return refuse(format(
            "it is not one of the job's hosts, or is another user's login; --hosts %s allows it",
            shell_quoted(relay.host)));
    }
    if (ssh_call_has(&call, "f") && !*setting(&settings, "forkafterauthentication"))
        return refuse("ssh -f needs OpenSSH 8.7");

    relay.prefix = prefix_make(hop->view.plan.helper);
    const char *command = prefix_before(&relay.prefix, without_stale_chain(call.command));
    struct words then = may_match_command() ? ssh_settings(hop, &call, command) : settings;
    if (!text_equal(words_join(&then, "\n"), words_join(&settings, "\n")))
        return refuse("ssh's configuration depends on the exact command");
    spell_prefixed(hop, command);

    bool forks = ssh_call_has(&call, "f") || setting_is_on(&settings, "forkafterauthentication");
    relay.has_input = !forks && !ssh_call_has(&call, "n") && !setting_is_on(&settings, "stdinnull");
    relay.has_terminal =
        relay.has_input && isatty(STDIN_FILENO) &&
        (setting_is_on(&settings, "requesttty") || (!settings.count && ssh_call_has(&call, "t")));
    relay.seconds =
        forks || ssh_call_starts_daemon(&call) ? SECONDS_FOR_DAEMON : SECONDS_FOR_PREFIX;
    return true;
}

static bool reads_a_command(const struct hop *hop)
{
    bool is_idle = relay.crossing.is_idle;
    if (!ssh_call_parse(&hop->argv, &call)) {
        if (!is_idle)
            notice("nothing was passed on by %s: an option of it is unknown or lacks its value",
                   hop->name);
        return false;
    }
    if (!ssh_call_opens_shell(&call) || (is_idle && !is_launchers_call(&hop->decision.next)))
        return false;
    relay.host = host_of(call.destination);
    relay.command = call.command;
    return *call.command ? read_settings(hop) : tell_of_login(hop);
}

static bool read_call(struct crossing *crossing)
{
    struct hop *hop = crossing->hop;
    relay.crossing = *crossing;
    env = env_without_chain(&hop->env);
    hop->decision.next.prepared_path = hop->decision.next.prepared_pid = 0;
    if (reads_a_command(hop)) {
        const char *user = env_get(&env, "USER");
        if (user && settings.count && !text_equal(setting(&settings, "user"), user))
            crossing->own_names = names_of_account;
        return true;
    }
    hop->env = env;
    return false;
}

static void run(const struct hop *hop)
{
    relay.typed = hop->argv;
    relay_run(&relay);
}

static void rewrite(struct crossing *crossing)
{
    relay.runs_users_command = !ssh_call_starts_daemon(&call);
    relay.crossing = *crossing;
    crossing->hop->env = env;
    crossing->hop->run = run;
}

const struct bridge ssh_bridge = {read_call, script_fate, rewrite, .removal = REMOVAL_BY_BRIDGE};
