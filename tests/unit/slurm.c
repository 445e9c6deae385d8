#include "helper/bridges/slurm/export.h"
#include "helper/bridges/slurm/sections.h"
#include "support.h"

static struct slurm_section section_of(enum slurm_command command, const char *line)
{
    struct words argv = split(line);
    size_t next = 0;
    return slurm_read_section(command, &argv, &next);
}

static const char *command_of(const char *line)
{
    struct slurm_section section = section_of(SLURM_SRUN, line);
    return section.scanned.unknown ? "unknown" : words_join(&section.command, " ");
}

Test(slurm, finds_the_command)
{
    cr_assert_str_eq(command_of("-n 4 -N2 -ulJ name app -n 1"), "app -n 1");
    cr_assert_str_eq(command_of("-K1 -I --exclusive --time 5 --tim=5 --qo x app : -n1 b"), "app");
    cr_assert_str_eq(command_of("--site=1 --pty -- -app"), "-app");
    cr_assert_str_eq(command_of("--site value app"), "unknown");
}

Test(slurm, tells_the_two_commands_apart)
{
    cr_assert_str_eq(section_of(SLURM_SRUN, "-W 5 --wait 5 app").command.at[0], "app");
    cr_assert_str_eq(section_of(SLURM_SBATCH, "-W --wait job").command.at[0], "job");
    struct slurm_section section = section_of(SLURM_SRUN, "--export=A --expo B app --export=C");
    cr_assert_str_eq(slurm_option(&section, "export"), "B");
}

Test(slurm, puts_names_before_the_users_list)
{
    struct words entries = split("P=1");
    struct export_list list = export_parse("\"A=x,all\",LD_PRELOAD=x.so,B,none,C", true);
    cr_assert_not(list.has_all);
    cr_assert_str_eq(list.preload, "x.so");
    cr_assert_str_eq(export_extended(&list, &entries), "P,\"A=x,all\",B");
    cr_assert(export_parse(NULL, true).has_all && export_parse("A=1,all", true).has_all);
}

Test(slurm, reads_directives_up_to_the_first_command_or_component)
{
    static const char *const scripts[][2] = {
        {"#!/bin/sh\n\n # x\n#SBATCH --export 'A,B' # --export=C\r\ntrue\n#SBATCH --export=D",
         "A,B"},
        {"#SBATCH --export=A\n#SBATCH hetjob\n#SBATCH --export=B\n", "A"},
        {"#SBATCH --export=A\n#PBS -l x -v B\n", "A,B"},
    };
    for (size_t i = 0; i < 3; i++) {
        struct slurm_section section = directives_read(scripts[i][0], false);
        cr_assert_str_eq(slurm_option(&section, "export"), scripts[i][1]);
    }
}
