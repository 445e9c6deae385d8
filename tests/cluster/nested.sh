#!/bin/bash
# -c nested removes what an outer job or step has left behind, and only that.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
on_cluster --slurm
nested=(envprop-run -c nested)

# Prints the settings that a step ends up with.
script ~/settings 'env | grep -E "^SLURM_(DISTRIBUTION|MEM_BIND|CPU_BIND|PMIX_|MPI_TYPE|OVERCOMMIT|LABELIO)" | sort -u | xargs'

a_jobs_own_settings_stay() {
    script job.sh '#SBATCH -N 2 --distribution=cyclic --mem-bind=local -o result' \
        'export SLURM_CPU_BIND=cores SLURM_PMIX_DIRECT_CONN=false' 'srun -N 1 -n 1 ~/settings'
    run sbatch --wait job.sh
    local plain
    plain=$(<result)
    has "$plain" 'SLURM_CPU_BIND_TYPE=cores SLURM_CPU_BIND_VERBOSE=quiet SLURM_DISTRIBUTION=cyclic SLURM_MEM_BIND='
    has "$plain" SLURM_PMIX_DIRECT_CONN=false
    run "${nested[@]}" sbatch --wait job.sh
    is "$(<result)" "$plain"
    # The same job, submitted from a step with other settings.
    run srun -N 1 --overcommit --cpu-bind=none -m block "${nested[@]}" sbatch --wait job.sh
    is "$(<result)" "$plain"
    sed -i 's/^srun/envprop-run -c nested &/' job.sh
    run sbatch --wait job.sh
    is "$(<result)" "$plain"
}

what_mpirun_gives_srun_stays() {
    local job=(salloc -Q -N 2 mpirun.openmpi -n 1 ~/settings)
    run "${job[@]}"
    has "$out" 'SLURM_CPU_BIND=quiet,none'
    prints "$out" "${nested[@]}" "${job[@]}"
}

my_shells_setting_stays() {
    SLURM_MPI_TYPE=pmi2 run "${nested[@]}" srun -N 1 srun --overlap ~/settings
    has "$out" SLURM_MPI_TYPE=pmi2
}

an_outer_steps_options_go() {
    local outer=(srun -N 1 --overcommit --label --mpi=pmi2) inner=(srun --overlap ~/settings) plain
    run "${outer[@]}" "${inner[@]}"
    has "$out" '0: 0: '
    has "$out" 'SLURM_LABELIO=1 SLURM_MPI_TYPE=pmi2 SLURM_OVERCOMMIT=1'
    run srun -N 1 "${inner[@]}"
    plain=$out
    prints "0: $plain" "${nested[@]}" "${outer[@]}" "${inner[@]}"
    prints "0: $plain" "${outer[@]}" "${nested[@]}" "${inner[@]}"
    # What a step's own script sets is no leftover, inside or outside envprop-run.
    run "${nested[@]}" "${outer[@]}" sh -c 'export SLURM_CPU_BIND=none; exec "$@"' - "${inner[@]}"
    has "$out" SLURM_CPU_BIND=quiet,none
    run "${outer[@]}" sh -c 'SLURM_CPU_BIND=none "$@"; true' - "${nested[@]}" "${inner[@]}"
    has "$out" SLURM_CPU_BIND=quiet,none
}

an_inner_salloc_is_cured() {
    local job=(salloc -Q -N 1 -w n1 --mem-per-cpu=50 salloc -Q -N 1 -w n2 --mem=100 srun hostname)
    try "${job[@]}"
    has "$err" 'mutually exclusive'
    prints n2 "${nested[@]}" "${job[@]}"
    refuses 'name the inner launcher' --unset-inherited SLURM_CPU_BIND
}

check a_jobs_own_settings_stay
check what_mpirun_gives_srun_stays
check my_shells_setting_stays
check an_outer_steps_options_go
check an_inner_salloc_is_cured
finish
