#!/bin/bash
# Selectors, placeholders and --wrap, with env standing in for a launcher that envprop does not know.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
rank_1=(env PMI_RANK=1 PMI_SIZE=4 MPI_LOCALRANKID=1)
show=$programs/show

a_rank_rule_holds_from_the_ranks_start() {
    prints - envprop-run -x 'A=%{rank}' show A
    prints 1 envprop-run -x 'A=%{rank}' "${rank_1[@]}" env -i "$show" A
    prints mine envprop-run -x 'A=%{rank}' "${rank_1[@]}" env A=mine show A
    prints /1:x envprop-run --prepend 'L=/%{rank}' "${rank_1[@]}" env L=x show L
    prints x1 env A=x envprop-run -x 'A=%{env.A}%{rank}' "${rank_1[@]}" env sh -c 'show A'
}

rules_apply_in_order() {
    prints 2 envprop-run -x A=1 --ranks 1 -x A=2 "${rank_1[@]}" show A
    prints 1 envprop-run -x 'A=r%{rank}' -x A=1 "${rank_1[@]}" show A
    prints - envprop-run -x 'A=%{rank}' -u A "${rank_1[@]}" show A
    prints r1 envprop-run -x 'A=r%{rank}' -x 'B=%{env.A}' "${rank_1[@]}" show B
    prints '- 1' envprop-run -x A=1 -x B=1 --ranks 1 -u A "${rank_1[@]}" env -i "$show" A B
    prints 2 envprop-run -x A=1 --program env -x A=2 sh -c 'env show A'
}

adjacent_selectors_must_all_hold() {
    prints '1 - 1' envprop-run --ranks 0-3 --local-ranks 1 --program 's*' -x A=1 \
        --ranks 0 --local-ranks 1 -x B=1 --program show -x C=1 "${rank_1[@]}" show A B C
}

a_program_is_selected_at_any_depth() {
    use_mark
    script job 'echo "$A"'
    prints 1 envprop-run --program job -x A=1 sh -c 'env ./job'
    prints 1 envprop-run --program job -x A=1 outside ./job
    prints 1 envprop-run --program show -x A=1 via fexecve "$show" A
    prints marked envprop-run --program show --preload libmark.so sh -c 'env show @mark'
    is "$(marked_programs)" show
}

the_pid_is_the_processs_own() {
    local way
    for way in posix_spawnp execvp system; do
        run envprop-run --program show -x 'P=%{pid}' via $way "$show" P
        [[ $out =~ ^[0-9]+$ ]]
    done
    run envprop-run --program sh -x 'P=%{pid}' sh -c 'echo $P $$; sh -c "echo \$P \$\$"; true'
    is "$(awk '$1 == $2' <<<"$out" | sort -u | wc -l)" 2
}

a_wrapper_gets_words_that_stay_text() {
    export V='a b; $(touch evaluated)'
    prints '<%p %q{X}>|<a b; $(touch evaluated)>|<1 %{x}>|<b>|<show>|<>' envprop-run --wrap \
        "printf '<%s>\n' '%p %q{X}' %{env.V} \"%{rank % 2} %%{x}\" %{[a b][rank]}" "${rank_1[@]}" show ''
    prints '%{rank}' env 'K=%{rank}' envprop-run -x K "${rank_1[@]}" show K
}

only_the_outermost_match_is_wrapped() {
    script tool 'echo "$1"; shift; "$@"'
    prints 'a|b|c' envprop-run --program sh --wrap './tool a' --wrap './tool b' sh -c 'cd /; sh -c "echo c"'
    is "$(paste -sd ' ' <<<"$out")" 'a b c'
    run envprop-run --wrap './tool a' "${rank_1[@]}" env env true
    is "$out" a
}

a_launcher_below_a_rank_starts_afresh() {
    use_mark
    script torchrun 'show GPUS ONLY L @mark' 'TORCHELASTIC_RUN_ID=x RANK=0 LOCAL_RANK=0 "$@"'
    GPUS=a,b L=x run envprop-run -x 'GPUS=%{env.GPUS[local_rank]}' --ranks 1 -x ONLY=1 --prepend L=r \
        --preload libmark.so "${rank_1[@]}" sh -c 'show GPUS ONLY L @mark; ./torchrun show GPUS ONLY L @mark'
    is "$out" $'b 1 r:x marked\na,b - x -\na - x -'
}

a_named_launcher_below_a_rank_does_too() {
    GPUS=a,b prints 'a 0' envprop-run -x 'RANK=%{rank}' --rank-env MY_RANK --local-rank-env MY_RANK --size-env MY_SIZE \
        -x 'GPUS=%{env.GPUS[local_rank]}' "${rank_1[@]}" env MY_RANK=0 MY_SIZE=1 show GPUS RANK
}

any_launchers_variables_can_be_named() {
    prints 'MY_R 2/3 1' envprop-run --rank-env MY_R --size-env MY_S --local-rank-env MY_L \
        -x 'A=%{rank_env} %{rank}/%{size} %{local_rank}' env MY_R=2 MY_S=3 MY_L=1 show A
}

knows_the_variables_of() {
    prints "$2" envprop-run -x "A=$1" env "${@:3}" show A
}

envprop_run_can_be_the_rank() {
    prints 1 "${rank_1[@]}" envprop-run -x 'A=%{rank}' show A
    prints '1 1' envprop-run -x 'A=%{rank}' "${rank_1[@]}" envprop-run -x 'B=%{rank}' show A B
    prints '1 1' envprop-run -x 'A=%{rank}' "${rank_1[@]}" env envprop-run -x 'B=%{rank}' show A B
    local both=("${rank_1[@]}" OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2)
    try "${both[@]}" envprop-run -x 'A=%{rank}' show A
    is "$status $out" '125 '
    has "$err" --rank-env
    prints 0/2 "${both[@]}" envprop-run --rank-env OMPI_COMM_WORLD_RANK -x 'A=%{rank}/%{size}' show A
}

a_missing_value_stops_the_rank() {
    local rule
    for rule in '%{local_size}' '%{env.MISSING}' '%{env.HOME + rank}' '%{rank % 0}'; do
        try envprop-run -x "A=$rule" "${rank_1[@]}" show A
        is "$status $out" '125 '
        has "$err" "$(hostname -s): rank 1: --set 'A=$rule': "
    done
    try envprop-run --program show --wrap 'env A=%{rank}' show A
    is "$status" 125
}

a_variable_that_only_ranks_have_is_waited_for() {
    prints 4 envprop-run -x 'A=%{env.PMI_SIZE}' "${rank_1[@]}" show A
}

verbose_gives_one_line_and_no_kept_value() {
    K=private run envprop-run -v -x K -x 'A=%{rank}' -x MY_TOKEN=private "${rank_1[@]}" env true
    is "$err" "envprop: $(hostname -s): waiting for a rank: --set 'A=%{rank}'
envprop: $(hostname -s): rank 1, env: --set MY_TOKEN=(hidden); --set A=1; kept K"
}

a_program_never_escapes_valgrind() {
    needs valgrind
    run envprop-run --program show -x A=1 valgrind show A
    has "$err" 'would escape valgrind'
    has "$err" 'ERROR SUMMARY'
}

a_debugger_can_be_the_wrapper() {
    needs gdb
    run envprop-run --program show -x A=1 --wrap "gdb -q -batch -ex 'break main' -ex run -ex continue --args" show A
    has "$out" 'Breakpoint 1, main'
    has "$out" $'\n1\n'
}

check a_rank_rule_holds_from_the_ranks_start
check rules_apply_in_order
check adjacent_selectors_must_all_hold
check a_program_is_selected_at_any_depth
check the_pid_is_the_processs_own
check a_wrapper_gets_words_that_stay_text
check only_the_outermost_match_is_wrapped
check a_launcher_below_a_rank_starts_afresh
check a_named_launcher_below_a_rank_does_too
check any_launchers_variables_can_be_named
all='%{rank} %{size} %{local_rank}'
check knows_the_variables_of "$all" '1 2 3' MV2_COMM_WORLD_{RANK=1,SIZE=2,LOCAL_RANK=3}
check knows_the_variables_of "$all" '1 2 3' MVP_COMM_WORLD_{RANK=1,SIZE=2,LOCAL_RANK=3}
check knows_the_variables_of "$all %{local_size}" '1 2 3 4' MVP_COMM_WORLD_{RANK=1,SIZE=2,LOCAL_RANK=3,LOCAL_SIZE=4} PMI_ID=1
check knows_the_variables_of "$all %{local_size}" '1 2 3 4' PALS_{RANKID=1,APID=x,LOCAL_RANKID=3,WORLD_SIZE=2} PMI_LOCAL_SIZE=4
check knows_the_variables_of "$all" '1 2 3' JSM_NAMESPACE_{RANK=1,SIZE=2,LOCAL_RANK=3} PMIX_RANK=1
check knows_the_variables_of "$all %{job}" '1 2 3 f1' FLUX_{TASK_RANK=1,JOB_SIZE=2,TASK_LOCAL_ID=3,JOB_ID=f1} PMI_RANK=1
check knows_the_variables_of "$all" '1 2 3' PALS_{RANKID=1,APID=x,LOCAL_RANKID=3} PMI_{RANK=1,SIZE=2}
check knows_the_variables_of "$all" '1 2 3' _CONDOR_{PROCNO=1,NPROCS=2,SLOT=slot4}
check knows_the_variables_of '%{rank} %{local_rank}' '1 3' PMI_ID=1 MPI_LOCALRANKID=3
check knows_the_variables_of '%{rank}' 1 ALPS_APP_PE=1
check knows_the_variables_of '%{rank} %{job}' '0 9' LSF_PM_TASKID=1 LSB_JOBID=9
check envprop_run_can_be_the_rank
check a_missing_value_stops_the_rank
check a_variable_that_only_ranks_have_is_waited_for
check verbose_gives_one_line_and_no_kept_value
check a_program_never_escapes_valgrind
check a_debugger_can_be_the_wrapper
finish
