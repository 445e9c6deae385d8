/* envprop-run: turns options and files into a plan, and hands COMMAND to the helper. */
#include "common/memory.h"
#include "request/begin.h"
#include "request/compile.h"
#include "request/copied.h"
#include "request/save.h"
#include "run/options.h"
#include "run/verdict.h"
#include "trace/reference.h"

int main(int argc, char *argv[])
{
    message_source = "envprop-run";
    struct request request = request_begin();
    char **copy = allocate(((size_t)argc + 1) * sizeof *copy);
    for (int i = 0; i < argc; i++)
        copy[i] = format("%s", argv[i]);
    int option_count = options_parse(&request, argc, copy);
    char **command = copy + option_count;
    const char *plan = request_complete(&request);
    if (request.against) {
        struct plan rules = request_as_plan(&request);
        request.reference = reference_load(request.against, &rules);
        request.watched_names = reference_names(request.reference);
    }
    if (request.dry_run) {
        print_rules(&request, plan);
        int status = fflush(stdout) ? STATUS_FAILED : 0;
        if (*command && !request.save_file) /* MPI users type -n 4 by habit */
            remark("-n is --dry-run, so %s was not started", shell_quoted(*command));
        return status;
    }
    if (request.save_file) {
        save_launch(&request, plan, command);
        return 0;
    }
    if (!*command)
        fail("no COMMAND to run; see envprop-run --help");
    request_check_start(&request, command);
    if (!request.outer)
        sweep_abandoned_runs();
    if (request_reports(&request))
        stay_for_report(&request, command, argv, (size_t)option_count);
    request_start(&request, plan, command);
}
