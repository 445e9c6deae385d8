/* envprop-trace: reads what envprop-run --trace has recorded. */
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "configured.h"
#include "trace/json.h"
#include "trace/load.h"
#include "trace/style.h"
#include "trace/tree.h"

static const char help[] =
    "Usage: envprop-trace [OPTION]... DIR...\n"
    "Show the latest launch that envprop-run --trace DIR has recorded, as a tree.\n\n"
    "      --diff       how the ranks differ from each other (exit 1) and from your shell\n"
    "      --why NAME   which ranks have that variable, and the hop that lost it; NAME may be a "
    "glob\n"
    "      --check      exit 1, saying why, unless every rank got what the rules call for\n"
    "      --json       the tree and those reports, for scripts\n"
    "  -v, --verbose    leave nothing out\n"
    "  -h, --help       print this text\n"
    "      --version    print the version\n\n"
    "Name several folders where the hosts share no file system. See envprop-trace(1).";

struct request {
    struct questions questions;
    struct words folders;
    bool wants_json;
};

static struct request read_options(int argc, char *argv[])
{
    static const struct option options[] = {
        {"diff", no_argument, NULL, 'd'},      {"verbose", no_argument, NULL, 'v'},
        {"why", required_argument, NULL, 'w'}, {"check", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},   {0},
    };
    struct request request = {0};
    for (int code; (code = getopt_long(argc, argv, "hv", options, NULL)) != -1;) {
        if (code == '?')
            fail("see envprop-trace --help");
        if (code == 'h' || code == 'V')
            exit(puts(code == 'h' ? help : "envprop-trace " ENVPROP_VERSION) < 0);
        if (code == 'w')
            words_add(&request.questions.why, optarg);
        request.questions.checks |= code == 'c';
        request.questions.diffs |= code == 'd';
        request.questions.is_verbose |= code == 'v';
        request.wants_json |= code == 'j';
    }
    request.folders = words_from(argv + optind);
    if (!request.folders.count)
        fail("no DIR to read; see envprop-trace --help");

    return request;
}

int main(int argc, char *argv[])
{
    message_source = "envprop-trace";
    struct request request = read_options(argc, argv);
    for (size_t i = 0; i < request.folders.count; i++) {
        DIR *folder = opendir(request.folders.at[i]);
        if (!folder)
            fail("%s: %s", request.folders.at[i], strerror(errno));
        closedir(folder);
    }

    struct trace trace;
    if (!trace_load(&trace, &request.folders)) {
        print_gaps(stderr, &trace);
        notice("%s holds no record, so no rank was seen", words_join(&request.folders, ", "));
        return request.questions.checks ? 1 : STATUS_FAILED;
    }
    if (trace.other_runs)
        notice("this is %s, the latest of %zu runs; name another's folder to see that", trace.run,
               trace.other_runs + 1);

    struct report report = has_questions(&request.questions)
                               ? report_make(&trace, request.questions)
                               : (struct report){0};
    if (request.wants_json)
        print_json(stdout, &trace, &report);
    else if (has_questions(&request.questions))
        print_report(stdout, &trace, &report);
    else
        print_tree(stdout, &trace, request.questions.is_verbose);
    if (fflush(stdout))
        fail("standard output: %s", strerror(errno));
    return report.check.faults.count || report.comparison.receivers_differ;
}
