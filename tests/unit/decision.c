#include "support.h"

static struct view view;

/* Starts a program with these entries. Returns the rank that starts there, or -1. */
static int step(const char *name, const char *entries)
{
    if (!view.count)
        view = view_of("lvendor rMY_RANK", "");
    struct words env = split(entries);
    struct decision decision = decide(&view.plan, &view.state, name, NULL, words_vector(&env));
    view.state = decision.next;
    return decision.starts_rank ? decision.next.identity.rank : -1;
}

Test(decision, goes_from_job_to_launcher_to_rank)
{
    step("script", "");
    cr_assert_eq(view.state.role, ROLE_JOB);
    step("mpirun", "");
    step("ssh", "");
    step("helper", "");
    cr_assert_eq(view.state.role, ROLE_LAUNCHER);
    cr_assert_eq(step("app", "OMPI_COMM_WORLD_RANK=3 PMIX_RANK=3 PMIX_NAMESPACE=x"), 3);
    cr_assert_eq(view.state.identity.family, FAMILY_OPEN_MPI);
}

Test(decision, starts_no_second_rank_when_a_variable_comes_back)
{
    cr_assert_eq(step("app", "PMI_RANK=1"), 1);
    cr_assert_eq(step("child", ""), -1);
    cr_assert_eq(step("child", "PMI_RANK=1"), -1);
    cr_assert_eq(view.state.role, ROLE_RANK);
}

Test(decision, sees_inner_rank_0_below_outer_rank_0)
{
    cr_assert_eq(step("app", "PMI_RANK=0"), 0);
    cr_assert_eq(step("mpiexec", "PMI_RANK=0"), -1);
    cr_assert_eq(step("app", "PMI_RANK=0"), 0);
}

Test(decision, ignores_what_a_launcher_forwards_of_another)
{
    step("hydra_pmi_proxy", "");
    cr_assert_eq(step("app", "OMPI_COMM_WORLD_RANK=7 PMI_RANK=1"), 1);
}

Test(decision, takes_no_daemon_or_batch_script_for_a_rank)
{
    cr_assert_eq(step("script", "SLURM_PROCID=0 SLURM_TASK_PID=5"), -1);
    cr_assert_eq(step("script", "SLURM_PROCID=0 SLURM_TASK_PID=5 SLURM_STEP_ID=-5"), -1);
    cr_assert_eq(step("bash", "SLURM_PROCID=0 SLURM_TASK_PID=5 SLURM_STEP_ID=4294967290"), -1);
    cr_assert_eq(step("orted", "SLURM_PROCID=1 SLURM_TASK_PID=6 SLURM_STEP_ID=0"), -1);
    cr_assert_eq(step("helper", "SLURM_PROCID=1 SLURM_TASK_PID=6 SLURM_STEP_ID=0"), -1);
}
