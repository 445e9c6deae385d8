# shellcheck shell=bash disable=SC2034,SC2154,SC2317
# More public reports, in the form of ./reports.bash, whose helpers they use. A model staged them, and wrote down
# each cause before envprop saw the job.

# https://github.com/Open-Network-Insight/open-network-insight/issues/77
# MPICH lies outside the loader's folders, and the new session has no LD_LIBRARY_PATH entry for it.
program_misses_its_mpi_library() {
    needs_lab mpich5
    env -u GCC_ROOT cc "$tests_folder/programs/mpi_hello.c" -o hello -I "$lab/mpich5/include" -L "$lab/mpich5/lib" \
        -lmpi -Wl,--allow-shlib-undefined
    unset LD_LIBRARY_PATH
    export FI_PROVIDER=tcp
    job=("$lab/mpich5/bin/mpirun" -n 2 ./hello)
    cause=('libmpi\.so' LD_LIBRARY_PATH)
    cure() { export LD_LIBRARY_PATH=$lab/mpich5/lib; }
}

# https://github.com/E3SM-Project/E3SM/issues/1279
# The run script, in Python, makes its folder's name from MEMBERWORK, which the login session has and the job has
# not. --export=NONE stands in for a scheduler that passes nothing on by default.
run_script_lacks_the_work_folder() {
    mkdir -p work/run
    export MEMBERWORK=$PWD/work
    printf '%s\n' '#!/usr/bin/python3' 'import os' 'os.chdir(os.environ["MEMBERWORK"] + "/run")' \
        'os.execvp("srun", ["srun", "/bin/true"])' >case.run
    job=(sbatch --wait --export=NONE case.run)
    cause=(MEMBERWORK)
    cure() { job[2]=--export=MEMBERWORK; }
}

# https://github.com/radical-cybertools/radical.pilot/issues/2980
# The launcher adds a folder to LD_LIBRARY_PATH for the MPI's transport. The rank's script then restores a saved
# value, which lacks it. mpirun -x stands in for that launcher.
worker_loses_what_the_launcher_added() {
    shared_library transport/libfabricport.so 'int port_open(void) { return 0; }'
    program worker <<'END'
#include <dlfcn.h>
int main(void)
{
    if (dlopen("libfabricport.so", RTLD_NOW))
        return 0;
    fputs("no transport is available\n", stderr);
    return 1;
}
END
    bash_script job.sh <<<"export LD_LIBRARY_PATH=$LD_LIBRARY_PATH"$'\n./worker'
    job=(mpirun -n 2 -x "LD_LIBRARY_PATH=$PWD/transport:$LD_LIBRARY_PATH" ./job.sh)
    cause=(LD_LIBRARY_PATH libfabricport)
    cure() { before_last_line "LD_LIBRARY_PATH=$PWD/transport:\$LD_LIBRARY_PATH"; }
}

# https://github.com/ufs-community/ufs-srweather-app/issues/991
# A compiler module puts its old C++ runtime in LD_LIBRARY_PATH, and a library from conda needs a later symbol
# version. Small libraries stand in for both.
grid_tool_gets_an_old_runtime() {
    echo 'RT_1 { global: old; };' >1.map
    echo 'RT_1 { global: old; }; RT_2 { global: new; } RT_1;' >2.map
    shared_library gcc10/libcxxrt.so.6 'void old(void) {}' -Wl,-soname,libcxxrt.so.6,--version-script=1.map
    shared_library conda/lib/libcxxrt.so.6 'void old(void) {} void new(void) {}' \
        -Wl,-soname,libcxxrt.so.6,--version-script=2.map
    shared_library conda/lib/libtext.so 'void new(void); void text(void) { new(); }' conda/lib/libcxxrt.so.6 \
        -Wl,-rpath,"$PWD/conda/lib"
    env -u GCC_ROOT cc -x c - -o make_grid -Lconda/lib -ltext -Wl,-rpath,"$PWD/conda/lib" \
        <<<'void text(void); int main(void) { text(); }'
    mkdir -p modules/cray-gcc
    echo "prepend_path('LD_LIBRARY_PATH', '$PWD/gcc10')" >modules/cray-gcc/10.3.lua
    modules use "$PWD/modules"
    bash_script job.sh <<<$'module load cray-gcc\n./make_grid'
    job=(srun ./job.sh)
    cause=(libcxxrt gcc10 cray-gcc)
    cure() { sed -i /cray-gcc/d job.sh; }
}

# https://github.com/darshan-hpc/darshan/issues/240
# A test suite adds its profiler to the site's LD_PRELOAD, and the site's tracker crashes beside it. Each works alone.
two_preloads_crash_together() {
    shared_library "$PWD/libiolog.so" 'int iolog_is_on = 1;'
    shared_library "$PWD/libtracker.so" 'extern int iolog_is_on __attribute__((weak)); int PMPI_Init(int *, char ***);
        int MPI_Init(int *c, char ***v) { if (&iolog_is_on) *(volatile int *)0 = 0; return PMPI_Init(c, v); }'
    export LD_PRELOAD=$PWD/libtracker.so
    bash_script job.sh <<<"mpirun -n 2 -x LD_PRELOAD=$PWD/libiolog.so:\$LD_PRELOAD ./app"
    job=(./job.sh)
    cause=(LD_PRELOAD libtracker)
    cure() { unset LD_PRELOAD; }
}

# https://github.com/maccallumlab/meld/issues/114
# After an upgrade Slurm sets CUDA_VISIBLE_DEVICES for each task, and a Python program wants one list for each host.
# This cluster has no GPUs, so a task prolog sets it.
ranks_of_one_host_see_different_gpus() {
    script prolog 'echo "export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID"'
    printf '%s\n' 'import os, sys' 'seen = os.environ["CUDA_VISIBLE_DEVICES"].split(",")' \
        'sys.exit(0 if len(seen) == 2 else "the ranks of this host disagree on its GPUs")' >replicas.py
    job=(srun -N 1 -n 2 --task-prolog "$PWD/prolog" python3 replicas.py)
    cause=(CUDA_VISIBLE_DEVICES)
    cure() { script prolog 'echo export CUDA_VISIBLE_DEVICES=0,1'; }
}

# https://github.com/ray-project/ray/pull/7014
# Slurm gives a job without GPUs CUDA_VISIBLE_DEVICES=NoDevFiles, and Python code reads that as numbers. A task
# prolog sets it here.
framework_cannot_parse_its_gpu_list() {
    script prolog 'echo export CUDA_VISIBLE_DEVICES=NoDevFiles'
    printf '%s\n' 'import os' 'text = os.environ.get("CUDA_VISIBLE_DEVICES")' \
        'print(list(map(int, text.split(","))) if text else "no GPUs")' >start.py
    bash_script job.sh <<<'python3 start.py'
    job=(srun --task-prolog "$PWD/prolog" ./job.sh)
    cause=(CUDA_VISIBLE_DEVICES)
    cure() { before_last_line 'unset CUDA_VISIBLE_DEVICES'; }
}

# gpu_program NAME VARIABLE TEST: ./NAME, whose library reads VARIABLE into "mask" and fails unless TEST holds.
gpu_program() {
    shared_library "$PWD/libgpurt.so" "char *getenv(const char *); int strcmp(const char *, const char *);
        int gpu_start(void) { const char *mask = getenv(\"$2\"); return !($3); }"
    env -u GCC_ROOT cc -x c - -o "$1" -L. -lgpurt -Wl,-rpath,"$PWD" \
        <<<'int gpu_start(void); int main(void) { return gpu_start(); }'
}

# https://github.com/AMD-AGI/Hyperloom/pull/1582
# Slurm's ROCR_VISIBLE_DEVICES has the host's numbers. It enters a container in which the job's cards count from 0.
# A task prolog sets it, and Apptainer stands in for pyxis.
container_finds_no_gpu() {
    gpu_program serve ROCR_VISIBLE_DEVICES "!mask || *mask < '4'"
    make_box /bin/sh ./serve
    mv box/"$PWD"/libgpurt.so box/lib/x86_64-linux-gnu
    script prolog 'echo export ROCR_VISIBLE_DEVICES=4,5,6,7' 'echo export HIP_VISIBLE_DEVICES=4,5,6,7'
    bash_script job.sh <<<"${exec[*]} $box /bin/serve"
    job=(srun --task-prolog "$PWD/prolog" ./job.sh)
    cause=(ROCR_VISIBLE_DEVICES)
    cure() { before_last_line 'unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES'; }
}

# https://github.com/areal-project/AReaL/pull/910
# A worker sets CUDA_VISIBLE_DEVICES only after the runtime has read it, so every rank takes the same card.
workers_choose_their_gpu_too_late() {
    gpu_program unused CUDA_VISIBLE_DEVICES mask
    printf '%s\n' 'import ctypes, os, sys' 'is_shared = ctypes.CDLL("./libgpurt.so").gpu_start()' \
        'os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["SLURM_LOCALID"]' \
        'sys.exit("two ranks are on one GPU" if is_shared else 0)' >worker.py
    bash_script job.sh <<<'python3 worker.py'
    job=(srun -N 1 -n 2 ./job.sh)
    cause=(CUDA_VISIBLE_DEVICES)
    cure() { before_last_line 'export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID'; }
}

# https://github.com/NVIDIA/TensorRT-LLM/pull/12370
# The script gives a worker its cards through srun --export, but the shared container keeps the list that it was
# made with, so the workers fill each other's memory. An image's own setting stands in for that.
worker_in_a_container_sees_every_gpu() {
    gpu_program serve CUDA_VISIBLE_DEVICES 'mask && strcmp(mask, "0,1,2,3")'
    make_box /bin/sh /usr/bin/env ./serve
    mv box/"$PWD"/libgpurt.so box/lib/x86_64-linux-gnu
    echo 'export CUDA_VISIBLE_DEVICES=0,1,2,3' >box/.singularity.d/env/90-environment.sh
    bash_script job.sh <<<"srun --export=ALL,CUDA_VISIBLE_DEVICES=2 ${exec[*]} $box /bin/serve"
    job=(./job.sh)
    cause=(CUDA_VISIBLE_DEVICES)
    cure() { sed -i 's|/bin/serve|/bin/env CUDA_VISIBLE_DEVICES=2 &|' job.sh; }
}

# https://github.com/CoBrALab/qbatch/issues/139
# A submission tool copies the workstation's TMPDIR and TMP into the job. The nodes lack that folder, so mktemp
# fails. Here no host has it.
job_cannot_make_a_temporary_file() {
    export TMPDIR=/run/user-tmp/1000 TMP=/run/user-tmp/1000
    bash_script submit <<'END'
{ echo '#!/bin/bash -e' && declare -p TMPDIR TMP PROJECT 2>/dev/null; echo "$1"; } >job.sh
exec srun bash -e job.sh
END
    job=(./submit 'work=$(mktemp -d); rmdir "$work"')
    cause=(TMPDIR)
    cure() { sed -i 's/TMPDIR TMP //' submit; }
}

# https://github.com/bcbio/bcbio-nextgen/issues/1825
# The job reads ~/.bashrc, which puts another conda before the pipeline's own in PATH. Here the script reads it, in place
# of the scheduler.
login_file_puts_another_conda_first() {
    make_conda conda pipeline
    python3 -m venv --without-pip other
    echo "export PATH=$PWD/other/bin:\$PATH" >>~/.bashrc
    PATH=$PWD/conda/envs/pipeline/bin:$PWD/other/bin:$PATH
    printf '%s\n' '#!/bin/bash' '. ~/.bashrc' 'python3 -c "import analysis"' >job.sh
    chmod +x job.sh
    job=(srun ./job.sh)
    cause=(other/bin envs/pipeline)
    cure() { before_last_line "PATH=$PWD/conda/envs/pipeline/bin:\$PATH"; }
}

# https://github.com/flux-framework/flux-core/issues/3326
# TMPDIR names a folder of the user's that the nodes do not have, and a broker makes its own folder there. Slurm
# would mend that, so MPICH's launcher stands in for Flux. Here no host has the folder.
broker_cannot_make_its_folder() {
    needs_lab mpich5
    program broker <<'END'
int main(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/broker-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (mkdtemp(path))
        return rmdir(path);
    perror("making the folder");
    return 1;
}
END
    export TMPDIR=/tmp/per-user/hpc
    job=("$lab/mpich5/bin/mpirun" -hosts "n1,n2" -n 2 ./broker)
    cause=(TMPDIR)
    cure() { unset TMPDIR; }
}

# https://github.com/radical-cybertools/radical.pilot/issues/2763
# The site's wrapper for the submission sets ENVIRONMENT=INTERACTIVE. The login file then sets up a terminal, which
# the job does not have.
login_file_wants_a_terminal_in_a_job() {
    echo 'if [ "${ENVIRONMENT:-}" = INTERACTIVE ]; then stty sane || exit; fi' >>~/.bash_profile
    bash_script submit <<<'ENVIRONMENT=INTERACTIVE exec srun "$@"'
    bash_script job.sh <<<'bash -l -c hostname'
    job=(./submit ./job.sh)
    cause=(ENVIRONMENT)
    cure() { before_last_line 'export ENVIRONMENT=BATCH'; }
}

reports+=(
    program_misses_its_mpi_library
    run_script_lacks_the_work_folder
    worker_loses_what_the_launcher_added
    grid_tool_gets_an_old_runtime
    two_preloads_crash_together
    ranks_of_one_host_see_different_gpus
    framework_cannot_parse_its_gpu_list
    container_finds_no_gpu
    workers_choose_their_gpu_too_late
    worker_in_a_container_sees_every_gpu
    job_cannot_make_a_temporary_file
    login_file_puts_another_conda_first
    broker_cannot_make_its_folder
    login_file_wants_a_terminal_in_a_job
)
