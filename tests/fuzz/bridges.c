/* Other programs' arguments and files, as the bridges read them. Nothing is started. */

#include "bridges/condor/ads.h"
#include "bridges/slurm/directives.h"
#include "bridges/slurm/export.h"
#include "bridges/ssh/allocation.h"
#include "bridges/ssh/options.h"
#include "fuzz.h"

void fuzz_ssh(const char *text)
{
    struct words argv = words_split(text, "\n"), spelled = {0};
    struct ssh_call call;
    if (ssh_call_parse(&argv, &call) && ssh_call_opens_shell(&call))
        ssh_call_spell(&call, "nf", &spelled);
}

void fuzz_slurm(const char *text)
{
    struct words argv = words_split(text, "\n"), spelled = {0};
    for (size_t next = 0; next <= argv.count;) {
        enum slurm_command command = argv.count % 2 ? SLURM_SRUN : SLURM_SBATCH;
        struct slurm_section section = slurm_read_section(command, &argv, &next);
        struct export_list list = export_parse(slurm_option(&section, "export"), next % 2);
        export_extended(&list, &section.command);
        slurm_spell_section(&section, &spelled);
    }
    directives_read(text, false);
}

void fuzz_condor(const char *text)
{
    struct ads ads = ads_parse(text);
    ads_attribute(&ads, "Cmd");
}

void fuzz_hosts(const char *text)
{
    struct words parts = words_split(text, "|");
    if (parts.count > 1 && parts.at[0][0] != '/')
        allocation_has(parts.at[0], parts.at[1]);
}
