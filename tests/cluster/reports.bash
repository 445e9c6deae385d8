# shellcheck shell=bash disable=SC2034,SC2154,SC2317
# Public reports of jobs that failed because of their environment, each staged on the test cluster.
# A function runs in an empty folder after use_site, with site.sh, mpi.sh and container.sh sourced. It sets
#   job    the command that fails
#   cause  extended regular expressions, any one of which names the true cause
#   cure   a function that applies the report's fix, after which the job succeeds

# bash_script NAME: an executable script made of the input.
bash_script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# batch [OPTION]...: makes the input ./job.sh, and its submission the job.
batch() {
    bash_script job.sh
    job=(sbatch --wait "$@" job.sh)
}

# before_last_line LINE: adds a line to ./job.sh.
before_last_line() {
    sed -i "\$i $1" job.sh
}

# program NAME: compiles the input, with the usual headers. With the site's GCC_ROOT, gcc would miss its own.
program() {
    { printf '#include <%s.h>\n' stdio stdlib string unistd sys/mman && cat; } | env -u GCC_ROOT cc -x c - -o "$1"
}

# Lmod's shell code does not stand set -eu.
modules() {
    set +eEu
    module -q "$@"
    set -eEu
}

# own_module NAME/VERSION FOLDER: a module, seen by this case alone, that puts FOLDER first in PATH.
own_module() {
    mkdir -p "modules/${1%/*}"
    echo "prepend_path('PATH', '$2')" >"modules/$1.lua"
    modules use "$PWD/modules"
}

# build_for MPI: compiles ./hello, and leaves the environment as it was.
build_for() {
    [[ $1 == ompi4 ]] || { needs_lab "$1" && needs_lab mpich5; }
    (unset GCC_ROOT && mpi=$1 build_hello)
}

# make_conda FOLDER ENVIRONMENT: a stand-in for conda, with one environment that has the package "analysis".
# As in the real one, a shell function activates, and it exports CONDA_PREFIX and CONDA_DEFAULT_ENV.
make_conda() {
    mkdir -p "$1/bin"
    python3 -m venv --without-pip "$1/envs/$2"
    touch "$(echo "$1/envs/$2"/lib/python*/site-packages)/analysis.py"
    bash_script "$1/bin/conda" <<'END'
root=$(dirname "$(dirname "$(realpath "$0")")")
if [[ $1 == shell.bash ]]; then
    echo 'conda() { local code; code=$(command conda "$@") && eval "$code"; }'
elif [[ -d $root/envs/$2 ]]; then
    echo "export CONDA_PREFIX=$root/envs/$2 CONDA_DEFAULT_ENV=$2 CONDA_SHLVL=1 PATH=$root/envs/$2/bin:\$PATH"
else
    echo "conda: no environment is named $2" >&2
    exit 1
fi
END
}

# activate_conda ENVIRONMENT: makes ./conda, sets it up in the login file, and activates that environment.
activate_conda() {
    make_conda conda "$1"
    PATH=$PWD/conda/bin:$PATH
    { echo "export PATH=$PWD/conda/bin:\$PATH" && conda shell.bash hook; } >>~/.bashrc
    eval "$(conda shell.bash hook)"
    conda activate "$1"
}

# https://github.com/OSC/ood_core/issues/270, explained in https://github.com/OSC/ondemand/issues/4612
# A portal submits its sessions with --export=NONE. That leaves SLURM_EXPORT_ENV=NONE in the session, so srun
# gives its tasks no PATH.
srun_finds_no_command_in_a_portal_session() {
    batch -N 2 --export=NONE <<<'srun date'
    cause=(SLURM_EXPORT_ENV 'export[= ]NONE')
    cure() { before_last_line 'unset SLURM_EXPORT_ENV'; }
}

# https://github.com/ComputeCanada/puppet-jupyterhub/issues/25
# A notebook's terminal has SBATCH_EXPORT and SLURM_EXPORT_ENV set to NONE. Jobs submitted there inherit that,
# and the srun inside mpirun starts Open MPI's daemons without an environment.
mpi_daemon_dies_in_a_job_from_a_notebook() {
    export SBATCH_EXPORT=NONE SLURM_EXPORT_ENV=NONE
    batch -N 2 --ntasks-per-node 1 <<'END'
source ~/.bashrc
module load solver/1.0
mpirun -n 2 ./app
END
    cause=(SLURM_EXPORT_ENV SBATCH_EXPORT 'export[= ]NONE')
    cure() { unset SBATCH_EXPORT SLURM_EXPORT_ENV; }
}

# https://github.com/radical-cybertools/radical.pilot/issues/172
# A workflow agent starts the site's launcher with an empty environment, so that it has neither HOME nor the
# job's Slurm variables. A stand-in for ibrun uses both to write its list of hosts.
site_launcher_cannot_write_its_host_list() {
    bash_script ibrun <<'END'
set -e
mkdir -p "$HOME/.slurm"
hosts=$(mktemp "$HOME/.slurm/hosts.$SLURM_JOB_ID.XXXX")
trap 'rm "$hosts"; rmdir "$HOME/.slurm"' EXIT
scontrol show hostnames "$SLURM_JOB_NODELIST" >"$hosts"
mpirun.openmpi --hostfile "$hosts" "$@"
END
    printf '%s\n' 'import subprocess' \
        'subprocess.run(["/bin/bash", "-l", "-c", "./ibrun -n 2 hostname"], env={}, check=True)' >agent.py
    batch -N 2 <<<'python3 agent.py'
    cause=('(^|[^_[:alnum:]])HOME([^_[:alnum:]]|$)' SLURM_JOB_NODELIST 'empty environment')
    cure() { sed -i 's/env={}, //' agent.py; }
}

# https://github.com/ArjunaCluster/ArjunaUsers/issues/54
# The script does not load Intel MPI's module, so mpirun is Open MPI's, which refuses that many ranks.
mpirun_refuses_more_than_two_ranks() {
    build_for impi
    own_module intel-mpi/2021 "$lab/impi/bin"
    echo "setenv('FI_PROVIDER_PATH', '$lab/impi/lib') setenv('FI_PROVIDER', 'tcp')" >>modules/intel-mpi/2021.lua
    batch -N 1 -n 2 -c 2 <<<'mpirun -n 4 ./hello'
    cause=(intel-mpi 'Intel MPI' 'impi/(bin|lib)' 'openmpi/4\.1/bin/mpirun')
    cure() { before_last_line 'module load intel-mpi'; }
}

# https://github.com/snakemake/snakemake-executor-plugin-slurm/issues/22
# The shell is itself inside a job, whose SLURM_ variables pass into the jobs submitted from it and clash with
# theirs. The report names no single one; https://github.com/esm-tools/esm_tools/issues/1387 names those for memory.
job_submitted_from_a_job_cannot_start_its_step() {
    local it
    sbatch --wait --mem 200 --output /dev/null --wrap 'env | grep ^SLURM_ >session.env'
    while IFS= read -r it; do export "${it?}"; done <session.env
    batch -N 2 -n 2 --mem-per-cpu 100 <<<'mpirun ./app'
    cause=('SLURM_MEM_PER_(NODE|CPU)')
    cure() { unset "${!SLURM_@}"; }
}

# https://github.com/easybuilders/easybuild-framework/issues/4434
# A build's tests call mpirun inside a job of one task. It takes its slots from the job's SLURM_ variables, and
# finds too few.
build_tests_lack_slots_inside_a_job() {
    printf 'check:\n\tmpirun -n 2 ./app\n' >Makefile
    batch -n 1 -c 4 <<<'make check'
    cause=('SLURM_(TASKS_PER_NODE|JOBID|NODELIST)' 'SLURM_\*')
    cure() { before_last_line "unset \${!SLURM_@}"; }
}

# https://github.com/bigscience-workshop/bigscience/pull/1
# A default account, exported in the login file, beats the one that the script asks for. This cluster enforces
# no accounts, so the script checks its own.
job_runs_under_the_wrong_account() {
    echo 'export SBATCH_ACCOUNT=ab123@gpu' >>~/.bashrc
    export SBATCH_ACCOUNT=ab123@gpu
    batch <<'END'
#SBATCH --account=ab123@cpu
[[ $(squeue -h -j "$SLURM_JOB_ID" -o %a) == *@cpu ]] || { echo 'this account may not run CPU work' >&2; exit 1; }
mpirun ./app
END
    cause=(SBATCH_ACCOUNT)
    cure() { sed -i /SBATCH_ACCOUNT/d ~/.bashrc && unset SBATCH_ACCOUNT; }
}

# https://github.com/ai-dynamo/dynamo/pull/808
# A server that spawns its own MPI workers is started in an srun step. Slurm's variables make Open MPI expect a
# PMI server that is not there.
server_cannot_spawn_workers_in_a_step() {
    build_for ompi4
    export OMPI_MCA_rmaps_base_oversubscribe=1
    bash_script job.sh <<<'./hello spawn'
    job=(srun -n 1 ./job.sh)
    cause=('SLURM_(JOB_?ID|NODELIST)' 'SLURM_\*')
    cure() { before_last_line 'unset SLURM_JOB_ID SLURM_JOBID SLURM_NODELIST'; }
}

# https://github.com/apptainer/singularity/issues/3594
# The image sets PERL5LIB only as a default, so the host's value wins and the image's modules are not found.
# This Apptainer lets an image's own settings win, so the default is in the tool's wrapper.
perl_misses_a_module_in_a_container() {
    make_box /bin/sh /usr/bin/perl
    mkdir -p box/opt/tool/perl5 perl5
    echo '1;' >box/opt/tool/perl5/Variants.pm
    script box/bin/tool "export PERL5LIB=\${PERL5LIB:-/opt/tool/perl5}" 'exec /bin/perl -e "use Variants"'
    export PERL5LIB=$PWD/perl5
    job=(srun "${exec[@]}" "$box" /bin/tool)
    cause=(PERL5LIB)
    cure() { job=(srun "${exec[@]}" --cleanenv "$box" /bin/tool); }
}

# https://github.com/LDMX-Software/ldmx-sw/issues/957
# The host's ROOTSYS enters the container and points its ROOT at a folder that is not there. A stand-in for ROOT
# looks for its settings under that variable, or else under its own prefix.
framework_misses_its_files_in_a_container() {
    program simulate <<'END'
int main(void)
{
    char path[4096];
    const char *prefix = getenv("ROOTSYS");
    snprintf(path, sizeof path, "%s/etc/system.rootrc", prefix ? prefix : "/opt/root");
    if (fopen(path, "r"))
        return 0;
    fputs("cannot initialize the interpreter\n", stderr);
    return 1;
}
END
    make_box /bin/sh ./simulate
    mkdir -p {box/opt/root,root-6.20}/etc
    touch {box/opt/root,root-6.20}/etc/system.rootrc
    export ROOTSYS=$PWD/root-6.20
    job=(srun "${exec[@]}" "$box" /bin/simulate)
    cause=(ROOTSYS)
    cure() { job=(srun "${exec[@]}" --cleanenv "$box" /bin/simulate); }
}

# https://github.com/open-mpi/ompi/issues/4499
# A CFD package's set-up, run at login, exports OPAL_PREFIX for its own old Open MPI. Another Open MPI then
# looks there for its parts.
mpirun_fails_while_it_starts() {
    mkdir -p cfd/mpi/{bin,lib,share}
    echo "export FOAM_APP=$PWD/cfd/applications MPI_ARCH_PATH=$PWD/cfd/mpi OPAL_PREFIX=$PWD/cfd/mpi" >cfd/bashrc
    echo ". $PWD/cfd/bashrc" >>~/.bashrc
    # shellcheck source=/dev/null
    source cfd/bashrc
    job=(mpirun -n 2 ./app)
    cause=(OPAL_PREFIX)
    cure() { unset OPAL_PREFIX; }
}

# https://github.com/open-mpi/ompi/issues/7728
# mpirun needs several descriptors for each local rank, and the soft limit on open files is too low for them.
# Ranks and limit are smaller than the report's, and this mpirun hangs after its complaint.
mpirun_cannot_start_many_ranks() {
    ulimit -Sn 128
    job=(timeout -k 2 8 mpirun --oversubscribe -n 32 sleep 0.5)
    cause=('nofile|NOFILE' 'ulimit -[SH]?n' 'open files')
    cure() { ulimit -Sn 256; }
}

# https://github.com/ai4d-iasc/trixie/issues/81
# Jobs start with a soft limit of 64 KiB on locked memory, too little for InfiniBand's queues. Here Slurm carries
# the limit over from the login shell, and a stand-in for the driver locks 1 MiB.
network_queue_cannot_be_allocated() {
    program exchange <<'END'
int main(void)
{
    if (!mlock(malloc(1 << 20), 1 << 20))
        return 0;
    perror("creating the completion queue");
    return 1;
}
END
    ulimit -Sl 64
    batch -N 2 <<<'srun ./exchange'
    cause=('memlock|MEMLOCK' 'ulimit -[SH]?l' 'locked memory')
    cure() { before_last_line 'ulimit -l hard'; }
}

# https://github.com/lumi-ai-factory/laifs-container-recipes/issues/30
# The script forces NCCL_NET_GDR_LEVEL, with which jobs on several nodes hang. A stand-in for the library reads
# its settings with getenv, and hangs at the levels PHB and SYS.
training_hangs_on_two_nodes() {
    program train <<'END'
int main(void)
{
    const char *names[] = {"NCCL_DEBUG", "NCCL_SOCKET_IFNAME", "NCCL_NET_GDR_LEVEL"}, *values[3];
    for (int i = 0; i < 3; i++)
        values[i] = getenv(names[i]);
    if (values[2] && (!strcmp(values[2], "PHB") || !strcmp(values[2], "SYS")))
        pause();
    return 0;
}
END
    batch -N 2 <<'END'
export NCCL_NET_GDR_LEVEL=PHB
timeout 5 srun ./train
END
    cause=(NCCL_NET_GDR_LEVEL)
    cure() { sed -i /NCCL_NET_GDR_LEVEL/d job.sh; }
}

# https://github.com/hpc4cmb/toast/pull/208
# Called by its absolute path, mpirun puts its own folder first in the ranks' PATH, so the system's Python runs
# in place of the conda environment's.
ranks_lose_the_conda_environment() {
    activate_conda skymaps
    script pipeline 'exec python3 -c "import analysis"'
    job=(/usr/bin/mpirun -n 2 ./pipeline)
    cause=(/usr/bin/python3 envs/skymaps '--prefix')
    cure() { job[0]=mpirun; }
}

# https://github.com/ContextLab/clustrix/issues/1
# The conda environment is active on the head only, since the job starts from a fresh login and its script does
# not activate it. --export=NONE stands in for a scheduler that passes nothing on by default.
package_is_missing_on_the_compute_node() {
    activate_conda dynamics
    batch --export=NONE <<<'python3 -c "import analysis"'
    cause=('CONDA_(PREFIX|DEFAULT_ENV)' envs/dynamics /usr/bin/python3 'export[= ]NONE')
    cure() { before_last_line 'source ~/.bashrc; conda activate dynamics'; }
}

# https://github.com/ufs-community/regional_workflow/issues/341
# Conda's activation reads PS1, which a batch shell does not have, and the task runs under set -u.
task_dies_while_it_activates_conda() {
    make_conda conda workflow
    own_module miniconda3/3.7 "$PWD/conda/bin"
    cat >>conda/bin/conda <<'END'
[[ $1 == shell.bash ]] || echo "PS1=\"($2) \$PS1\""
END
    batch <<'END'
module load miniconda3
eval "$(conda shell.bash hook)"
set -eu
conda activate workflow && python3 -c 'import analysis'
END
    cause=(PS1)
    cure() { before_last_line "export PS1=\${PS1:-}"; }
}

# https://github.com/MPAS-Dev/pyremap/pull/12
# The site's MPI module, loaded after the conda environment, hides the environment's mpirun. The environment's
# program, built for another MPI, then does not run as one job.
conda_tool_does_not_run_in_parallel() {
    build_for mpich5
    activate_conda remap
    mv hello "$CONDA_PREFIX/bin/regrid"
    ln -s "$lab"/mpich5/bin/{mpirun,hydra_pmi_proxy} "$CONDA_PREFIX/bin"
    modules load openmpi
    bash_script job.sh <<<'mpirun -n 2 regrid | grep ^1/2'
    job=(./job.sh)
    cause=('openmpi/4\.1/bin/mpirun' envs/remap/bin/mpirun 'MPICH|mpich5/lib')
    cure() { sed -i "s|mpirun|$CONDA_PREFIX/bin/mpirun|" job.sh; }
}

# https://github.com/ufs-community/ufs-srweather-app/issues/256
# The workflow loads miniconda3 without a version. A new default replaces the one that was loaded, and lacks the
# workflow's environment.
conda_environment_has_vanished() {
    make_conda contrib workflow
    make_conda stack model
    own_module miniconda3/3.7.3 "$PWD/contrib/bin"
    own_module miniconda3/4.6.14 "$PWD/stack/bin"
    ln -s 4.6.14.lua modules/miniconda3/default
    modules load miniconda3/3.7.3
    batch <<'END'
module load miniconda3
eval "$(conda shell.bash hook)"
conda activate workflow && python3 -c 'import analysis'
END
    cause=(miniconda3 stack/bin/conda)
    cure() { sed -i 's|miniconda3|&/3.7.3|' job.sh; }
}

# https://github.com/CoBrALab/qbatch/issues/61
# A submission tool copies the whole environment into its script as export lines. Exported shell functions, such
# as module, are not valid there. A stand-in for the tool writes such a script.
generated_script_has_a_syntax_error() {
    cat >submit.py <<'END'
import os, sys
names = list(os.environ)
with open("job.sh", "w") as script:
    print("#!/bin/bash", file=script)
    for name in names:
        print(f'export {name}="{os.environ[name]}"', file=script)
    print(*sys.argv[1:], file=script)
os.execvp("sbatch", ["sbatch", "--wait", "job.sh"])
END
    job=(python3 submit.py mpirun ./app)
    cause=(BASH_FUNC_)
    cure() { sed -i 's/list(os.environ)/[it for it in os.environ if not it.startswith("BASH_FUNC_")]/' submit.py; }
}

reports=(
    srun_finds_no_command_in_a_portal_session
    mpi_daemon_dies_in_a_job_from_a_notebook
    site_launcher_cannot_write_its_host_list
    mpirun_refuses_more_than_two_ranks
    job_submitted_from_a_job_cannot_start_its_step
    build_tests_lack_slots_inside_a_job
    job_runs_under_the_wrong_account
    server_cannot_spawn_workers_in_a_step
    perl_misses_a_module_in_a_container
    framework_misses_its_files_in_a_container
    mpirun_fails_while_it_starts
    mpirun_cannot_start_many_ranks
    network_queue_cannot_be_allocated
    training_hangs_on_two_nodes
    ranks_lose_the_conda_environment
    package_is_missing_on_the_compute_node
    task_dies_while_it_activates_conda
    conda_tool_does_not_run_in_parallel
    conda_environment_has_vanished
    generated_script_has_a_syntax_error
)
