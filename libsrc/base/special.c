#include "base/special.h"

#include "base/glob.h"

bool name_is_reserved(struct span name)
{
    return text_after(name.at, "ENVPROP_") && !span_is(name, "ENVPROP_CONFIG");
}

bool name_is_local(struct span name)
{
    return glob_match_any(
        /* A host, a login or a shell. */
        "HOSTNAME HOST SSH_* DISPLAY XAUTHORITY TMPDIR PWD OLDPWD SHLVL _ "
        "XDG_RUNTIME_DIR XDG_SESSION_* DBUS_SESSION_BUS_ADDRESS KRB5CCNAME "
        /* Its devices. */
        "*_VISIBLE_DEVICES ZE_AFFINITY_MASK GPU_DEVICE_ORDINAL "
        /* A scheduler's job. */
        "SLURM_* SLURMD_* _CONDOR_* PBS_NODENUM PBS_TASKNUM PBS_VNODENUM PBS_MOMPORT LSF_PM_* "
        /* A rank and its wire-up. */
        "OMPI_COMM_WORLD_* OMPI_UNIVERSE_SIZE OMPI_APP_CTX_NUM_PROCS OMPI_FIRST_RANKS "
        "OMPI_NUM_APP_CTX OMPI_FILE_LOCATION OMPI_ARGV OMPI_COMMAND OMPI_MCA_ess* "
        "OMPI_MCA_orte_*_uri OMPI_MCA_orte_ess_* OMPI_MCA_orte_launch OMPI_MCA_pmix "
        "PMIX_RANK PMIX_ID PMIX_NAMESPACE PMIX_HOSTNAME PMIX_SERVER_* PMIX_DSTORE_* PMI_* "
        "MPI_LOCALRANKID MPI_LOCALNRANKS MPIR_CVAR_CH3_INTERFACE_HOSTNAME HYDI_* HYDRA_BSTRAP_* "
        "I_MPI_HYDRA_UUID MV2_COMM_WORLD_* MV2_NODE_ID MPISPAWN_* JSM_NAMESPACE_* FLUX_TASK_* "
        "FLUX_JOB_* FLUX_URI PALS_* ALPS_APP_* "
        "RANK LOCAL_RANK GROUP_RANK WORLD_SIZE LOCAL_WORLD_SIZE TORCHELASTIC_*",
        name);
}

bool library_goes_first(const char *path)
{
    return glob_match_any("lib[almt]san.so* libhwasan.so* libclang_rt.*san*",
                          span_of(text_base_name(path)));
}

bool name_looks_secret(struct span name)
{
    return glob_match_any(
        "*[Tt][Oo][Kk][Ee][Nn]* *[Kk][Ee][Yy]* *[Ss][Ee][Cc][Rr][Ee][Tt]* *[Pp][Aa][Ss][Ss]*",
        name);
}

bool template_reads_secret(const char *template)
{
    struct span word;
    while (text_next_word(&template, "%{}[]() \t+-*/:", &word))
        if (text_after(word.at, "env.") && name_looks_secret(word))
            return true;
    return false;
}

bool is_shell(struct span program_name)
{
    return glob_match_any("sh bash dash ksh zsh csh tcsh fish", program_name);
}
