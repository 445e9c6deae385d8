#!/bin/bash
# --bisect on a help desk's tickets, and that nothing of a trial is left behind.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cluster/site.sh
source "$tests_folder/cluster/site.sh"
# shellcheck source=tests/cluster/tickets.bash
source "$tests_folder/cluster/tickets.bash"
on_cluster --nodes 2 --slurm
patience=300

# cures SCENE ARGUMENT OPTIONS [OPTION]...: it ends with these options, and its command passes.
cures() {
    use_site
    "$1" "$2"
    run envprop-run --bisect "${@:4}" "${job[@]}"
    echo "$err"
    # shellcheck disable=SC2053
    [[ ${err##*$'\n'} == '    envprop-run '${3//SITE/$site}' '* ]]
    run bash -c "${err##*$'\n'}"
    [[ ! -e ~/.envprop ]]
}

the_preset_cures() {
    use_site
    "$1"
    try "${job[@]}"
    ((status != 0))
    run envprop-run -c nested "${job[@]}"
}

an_entry_is_spared_ssh_alone() {
    shared_library conda/libcrypto.so.3 'int old;'
    echo "export LD_LIBRARY_PATH=/login" >~/.bashrc
    export LD_LIBRARY_PATH=$PWD/conda:/mine
    prints "$PWD/conda:/mine|$PWD/conda:/mine" envprop-run -x LD_LIBRARY_PATH --program ssh --remove "LD_LIBRARY_PATH=$PWD/conda" \
        mpirun.openmpi --mca routed_radix 1 -H n1,n2 printenv LD_LIBRARY_PATH
    unset LD_LIBRARY_PATH
    prints - envprop-run --remove LD_LIBRARY_PATH=/login ssh n1 show LD_LIBRARY_PATH
}

# ./hangs fails at once without FOO. With it, it stays, and no gentle signal ends it.
make_hanging_job() {
    rm -f ~/.bashrc ~/.bash_profile
    export FOO=1
    cc -x c - -o hangs "-DSIGN=\"$PWD/hung\"" <<<'#include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) { if (!getenv("FOO")) return 1; signal(SIGTERM, SIG_IGN); signal(SIGHUP, SIG_IGN); fopen(SIGN, "w"); pause(); }'
}

nothing_is_left() {
    is_clean() { ! pgrep -u "$UID" --runstates D,R,S,T 'hangs|[op]rted|envprop|ssh$' && [[ -z $(squeue -h -t running) ]]; }
    eventually is_clean
}

a_hung_trial_is_ended() {
    make_hanging_job
    try envprop-run --bisect=2 "$lab/ompi5/bin/mpirun" -H n1,n2 "$PWD/hangs"
    has "$status $err" '1 run 1: fails'
    has "$(tr -s ' \n' '  ' <<<"$err")" 'so it may be cured or hung: run 2: with --ranks all --program-only hangs -x FOO'
    nothing_is_left
    rm -r ~/.envprop
}

# interrupt FILE COMMAND...: once FILE is there. Sets $err.
interrupt() {
    env --default-signal envprop-run --bisect "${@:2}" 2>errors &
    eventually test -e "$1"
    sleep 1
    kill -INT $!
    wait $! || is $? 1
    err=$(<errors)
    has "$err" 'was interrupted'
    rm -r ~/.envprop
}

control_c_leaves_nothing() {
    make_hanging_job
    interrupt hung "$@" "$PWD/hangs"
    nothing_is_left
}

a_job_left_in_the_queue_is_named() {
    touch ready
    interrupt ready sbatch --wait --hold --wrap false
    has "$err" "sbatch has left job $(squeue -h -t pending -o %i) in the queue"
    scancel --me
}

a_submission_must_wait() {
    try envprop-run --bisect sbatch --hold --wrap false
    has "$status $(squeue -h) $err" '125  envprop-run: '
    has "$err" 'give it --wait'
    try envprop-run --bisect sh -c 'sbatch --hold --wrap false'
    has "$status $err" '125 '
    has "$err" 'give it --wait'
    scancel --me
    rm -r ~/.envprop
}

a_batch_script_in_python_gets_no_lost_value_back() {
    printf '%s\n' "#!$1" 'import os' 'open("seen", "a").write(os.environ["OUT"])' >job
    OUT=results try envprop-run --bisect sbatch --wait --export=NONE job
    has "$(tr -s ' \n' '  ' <<<"$err")" 'the wrong files: OUT'
    is "$(cat seen)" ''
    rm -r ~/.envprop
}

check cures memory_is_left_from_the_outer_job '' '--program srun -u SLURM_MEM_PER_CPU'
check cures a_rank_runs_mpirun '' '-c nested'
check cures the_daemon_needs_my_library '' "--prepend LD_LIBRARY_PATH=*/fabric"
check cures my_shell_has_a_wrong_value '' '--ranks all --program-only app -u OMPI_MCA_pml'
check cures my_shell_has_a_wrong_value '' '--ranks all --program-only app -x OMPI_MCA_pml=ob1' --against colleague.env
for launcher in ompi4 mpich5; do check cures condas_libcrypto_breaks_ssh $launcher '--program ssh --remove'; done
for launcher in ompi4 mpich5 srun; do
    check cures the_stack_limit_is_lost $launcher '--limit stack'
    check cures export_none_loses_the_modules $launcher '--prepend LD_LIBRARY_PATH=SITE/sw/solver/1.0/lib'
    check cures it_worked_yesterday $launcher '--prepend LD_LIBRARY_PATH=SITE/sw/solver/1.0/lib --ranks all --program-only serial -x OMP_NUM_THREADS=2' --against good
done
check the_preset_cures memory_is_left_from_the_outer_job
check the_preset_cures a_rank_runs_mpirun
check an_entry_is_spared_ssh_alone
check a_hung_trial_is_ended
check control_c_leaves_nothing mpirun.openmpi -H n1,n2
check control_c_leaves_nothing ssh n1
check control_c_leaves_nothing srun -N 2 --export=NONE
check control_c_leaves_nothing sbatch --wait --export=NONE --wrap
check a_job_left_in_the_queue_is_named
check a_submission_must_wait
for interpreter in /usr/bin/python3 '/usr/bin/env python3'; do check a_batch_script_in_python_gets_no_lost_value_back "$interpreter"; done
finish
