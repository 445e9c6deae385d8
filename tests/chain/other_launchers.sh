#!/bin/bash
# Launchers that are known from their documents only. Scripts stand in for them here, so these tests
# show what envprop does to the call, and nothing about the real program.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
export FOO=$nasty

rsh_gets_the_ssh_bridge() {
    script rsh 'case $1 in -*) exit 1 ;; esac' 'shift' "exec env -i sh -c \"\$*\""
    prints "$(hex "$FOO")" envprop-run -x FOO ./rsh n1 -n "$programs/show" %FOO
}

grid_engines_filter_is_told_of_where_there_is_one() {
    script qrsh 'echo "$@"'
    script qconf 'echo "$EDITION 9.0"; echo qmaster_params "$ALLOWED"'
    PATH=$PWD:$PATH
    EDITION=OCS run envprop-run -x FOO qrsh -inherit n1 app
    has "$err" 'Grid Engine filters LD_PRELOAD'
    EDITION=OCS ALLOWED=ENABLE_SUBMIT_LD_PRELOAD=TRUE run envprop-run -x FOO qrsh -inherit n1 app
    is "$err" ''
}

says_that_nothing_crosses() {
    script "$1" 'echo "$@"'
    run envprop-run -x FOO "./$1" "${@:2}"
    is "$out" "${*:2}"
    has "$err" "$1"
    is "$(wc -l <<<"$err")" 1
}

singularitys_oci_mode_gets_nothing_to_evaluate() {
    script singularity 'show SINGULARITYENV_LD_PRELOAD'
    prints "$build/libenvprop.so" envprop-run -x FOO ./singularity run --oci image
}

a_script_that_is_called_prun_is_an_ordinary_program() {
    use_mark
    script prun 'echo "$@" $(show @mark)'
    prints 'input marked' envprop-run --preload libmark.so ./prun input
}

is_a_launcher() {
    use_mark
    local call
    read -ra call <<<"./$1"
    script "${call[0]}" 'show @mark' "${*:2} show R @mark"
    prints '-|1 marked' envprop-run --preload libmark.so -x 'R=%{rank}' "${call[@]}"
}

check rsh_gets_the_ssh_bridge
check grid_engines_filter_is_told_of_where_there_is_one
check singularitys_oci_mode_gets_nothing_to_evaluate
check says_that_nothing_crosses pbsdsh -u app
check says_that_nothing_crosses qsub job
check says_that_nothing_crosses bsub -env none app
check a_script_that_is_called_prun_is_an_ordinary_program
check is_a_launcher 'flux -v run' FLUX_TASK_RANK=1 FLUX_JOB_ID=f1
check is_a_launcher 'prun -n 2' OMPI_COMM_WORLD_RANK=1
check is_a_launcher deepspeed RANK=1 LOCAL_RANK=1
check is_a_launcher mpirun_rsh MVP_COMM_WORLD_RANK=1
check is_a_launcher blaunch LSF_PM_TASKID=2
check is_a_launcher aprun ALPS_APP_PE=1
check is_a_launcher mpiexec PALS_RANKID=1 PALS_APID=x
check is_a_launcher jsrun JSM_NAMESPACE_RANK=1
finish
