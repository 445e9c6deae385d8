/* envprop-run: turns options and files into a plan, and hands COMMAND to the helper. */
#include "common/memory.h"
#include "request/begin.h"
#include "request/compile.h"
#include "request/save.h"
#include "run/options.h"
#include "run/verdict.h"

int main(int argc, char *argv[])
{
    message_source = "envprop-run";
    struct request request = request_begin();
    char **command = argv + options_parse(&request, argc, argv);
    const char *plan = request_complete(&request);
    if (request.dry_run) {
        print_rules(&request, plan);
        int status = fflush(stdout) ? STATUS_FAILED : 0;
        if (*command && !request.save_file) /* MPI users type -n 4 by habit */
            notice("-n is --dry-run, so %s was not started", shell_quoted(*command));
        return status;
    }
    if (request.save_file) {
        save_launch(&request, plan, command);
        return 0;
    }
    if (!*command)
        fail("no COMMAND to run; see envprop-run --help");
    request_check_start(&request, command);
    if (request_reports(&request))
        stay_for_report(&request, command);
    request_start(&request, plan, command);
}
