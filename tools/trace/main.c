/* envprop-trace: reads what envprop-run --trace has recorded. */
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "configured.h"
#include "trace/check.h"
#include "trace/load.h"
#include "trace/style.h"
#include "trace/tree.h"
#include "trace/why.h"

static const char help[] =
    "Usage: envprop-trace [OPTION]... DIR...\n"
    "Show the latest launch that envprop-run --trace DIR has recorded, as a tree.\n\n"
    "      --why NAME   which ranks have that variable, and the hop that lost or changed it\n"
    "      --check      exit 1, saying why, unless every rank got what the rules call for\n"
    "      --json       the tree, for scripts\n"
    "  -h, --help       print this text\n"
    "      --version    print the version\n\n"
    "Name several folders where the hosts share no file system. See envprop-trace(1).";

struct request {
    struct words why, folders;
    bool checks, wants_json;
};

static struct request read_options(int argc, char *argv[])
{
    static const struct option options[] = {
        {"why", required_argument, NULL, 'w'}, {"check", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},   {0},
    };
    struct request request = {0};
    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (code == '?')
            fail("see envprop-trace --help");
        if (code == 'h' || code == 'V')
            exit(puts(code == 'h' ? help : "envprop-trace " ENVPROP_VERSION) < 0);
        if (code == 'w')
            words_add(&request.why, optarg);
        request.checks |= code == 'c';
        request.wants_json |= code == 'j';
    }
    request.folders = words_from(argv + optind);
    if (!request.folders.count)
        fail("no DIR to read; see envprop-trace --help");
    if (request.wants_json && (request.checks || request.why.count))
        fail("--json prints the tree, and goes with neither --why nor --check");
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
        return request.checks ? 1 : STATUS_FAILED;
    }
    if (trace.other_runs)
        notice("this is %s, the latest of %zu runs; name another's folder to see that", trace.run,
               trace.other_runs + 1);

    for (size_t i = 0; i < request.why.count; i++)
        why_report(stdout, &trace, request.why.at[i], NULL);
    bool has_passed = !request.checks || check_report(stdout, &trace);
    if (!request.checks && !request.why.count)
        (request.wants_json ? print_json : print_tree)(stdout, &trace);
    if (fflush(stdout))
        fail("standard output: %s", strerror(errno));
    return !has_passed;
}
