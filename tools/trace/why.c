#include "trace/why.h"

#include "common/memory.h"
#include "trace/inquiry.h"
#include "trace/missing.h"
#include "trace/style.h"

static const char *const utilities[] = {
    "awk",      "basename", "cat",      "cp",    "cut", "date",  "dirname", "expr",
    "grep",     "head",     "hostname", "id",    "ln",  "ls",    "mkdir",   "mv",
    "readlink", "realpath", "rm",       "sed",   "seq", "sleep", "sort",    "tail",
    "tee",      "touch",    "tr",       "uname", "wc",  NULL};

static bool applies(const struct finding *finding)
{
    return finding->members.count || finding->inside.count;
}

/* Scripts start these on the side, so they count only if nothing else does. */
static struct words without_utilities(const struct words *programs)
{
    struct words others = {0};
    for (size_t i = 0; i < programs->count; i++)
        if (!set_has(utilities, span_of(programs->at[i])))
            words_add(&others, programs->at[i]);
    return others.count ? others : *programs;
}

static const char *who(const struct trace *trace, struct members *members)
{
    return members->ranks.count ? ranks_text(&members->ranks) : hosts_text(trace, &members->hosts);
}

static void print_finding(FILE *out, const struct trace *trace, const char *name,
                          struct finding *finding)
{
    if (finding->outcome == OUTCOME_NEVER_SET) {
        fprintf(out, "%s on the way to %s.\n", styled(out, STYLE_RED, "Never set"),
                who(trace, &finding->members));
        return;
    }
    const char *targets = hosts_text(trace, &finding->targets), *cause = finding->blame.cause;
    struct words programs = without_utilities(&finding->programs);
    if (finding->blame.names_programs)
        cause = format("%s, before it starts %s", cause, words_join(&programs, ", "));
    fprintf(out, "%s %s %s:  %s  (%s)\n",
            finding->outcome == OUTCOME_LOST      ? styled(out, STYLE_RED, "Lost")
            : finding->outcome == OUTCOME_CHANGED ? styled(out, STYLE_YELLOW, "Changed")
                                                  : "Extended",
            finding->members.count        ? "on the way to"
            : finding->inside.ranks.count ? "inside"
                                          : "on",
            who(trace, finding->members.count ? &finding->members : &finding->inside),
            styled(out, STYLE_BOLD,
                   format("%s%s%s", printable(finding->blame.path), *targets ? " " : "", targets)),
            printable(cause));
    if (finding->difference)
        fprintf(out, "    %s: %s\n", name, finding->difference);
}

static void print_remedy(FILE *out, const struct inquiry *inquiry, const char *command)
{
    bool lacks_value = inquiry->findings[OUTCOME_NEVER_SET].members.count;
    enum remedy strongest = lacks_value                   ? REMEDY_SET
                            : inquiry->bare_targets.count ? REMEDY_KEEP
                                                          : REMEDY_NONE;
    const char *name = inquiry->name;
    const char *set = inquiry->was_set_at_start ? format("-x %s=\"$%s\"", name, name)
                                                : format("-x %s=VALUE", name);
    struct words options = {0};
    for (size_t i = 0; i < inquiry->finding_count; i++) {
        const struct finding *it = &inquiry->findings[i];
        struct words programs = without_utilities(&it->programs);
        if (!applies(it))
            continue;
        strongest = it->blame.remedy > strongest ? it->blame.remedy : strongest;
        for (size_t j = 0; it->blame.remedy == REMEDY_SET_IN_PROGRAM && j < programs.count; j++)
            words_add(&options, format("--program %s %s", shell_quoted(programs.at[j]), set));
    }
    if (strongest == REMEDY_NONE)
        return;
    words_insert(&options, 0, strongest == REMEDY_KEEP ? format("-x %s", name) : set);
    words_add(&options, command ? command : "COMMAND");
    fprintf(
        out, "To %s it:  %s\n", lacks_value ? "set" : "keep",
        styled(out, STYLE_GREEN, printable(format("envprop-run %s", words_join(&options, " ")))));
}

static void print_summary(FILE *out, const struct trace *trace, const struct inquiry *inquiry,
                          const struct missing *missing)
{
    const char *name = styled(out, STYLE_BOLD, printable(inquiry->name));
    if (inquiry->receiver == RECEIVER_COMMAND) {
        fprintf(out, "%s was %s at the start. No rank was seen.\n", name,
                inquiry->was_set_at_start ? "set" : "not set");
        return;
    }
    struct members *reached = &inquiry->findings[OUTCOME_REACHED].members;
    size_t total = inquiry->receiver_count + missing->ranks_missing;
    fprintf(out, "%s reached %zu of %s", name, reached->count,
            inquiry->receiver == RECEIVER_RANK
                ? counted(total, "rank", "ranks")
                : counted(total, "remote command", "remote commands"));
    if (missing->launch_count > 1)
        fprintf(out, " in %zu launches", missing->launch_count);
    if (reached->count)
        fprintf(out, " (%s%son %s)", numbers_text(&reached->ranks, MOST_RANGES),
                reached->ranks.count ? " " : "", hosts_text(trace, &reached->hosts));
    bool is_spoilt_inside = false;
    for (size_t i = 0; i < inquiry->finding_count; i++)
        is_spoilt_inside |= inquiry->findings[i].outcome >= OUTCOME_CHANGED &&
                            inquiry->findings[i].inside.count &&
                            !inquiry->findings[i].members.count;
    fputs(is_spoilt_inside && reached->count ? ", but not every program there.\n" : ".\n", out);
}

void why_report(FILE *out, struct trace *trace, const char *name, const char *command)
{
    struct missing missing = missing_find(trace);
    struct inquiry inquiry = inquire(trace, name);
    print_summary(out, trace, &inquiry, &missing);
    for (size_t i = 0; i < inquiry.finding_count; i++)
        if (applies(&inquiry.findings[i]) && i != OUTCOME_REACHED)
            print_finding(out, trace, printable(name), &inquiry.findings[i]);
    if (inquiry.bare_targets.count)
        fprintf(out, "Nothing carried it to %s, and ssh starts with a new environment.\n",
                hosts_text(trace, &inquiry.bare_targets));
    words_add_all(&missing.short_launches, words_vector(&missing.silent_hops));
    for (size_t i = 0; i < missing.short_launches.count; i++)
        fprintf(out, "%s\n", missing.short_launches.at[i]);
    print_gaps(out, trace);
    print_remedy(out, &inquiry, command);
}
