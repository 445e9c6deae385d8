#!/bin/bash
# What --bisect finds, and what a trial may touch. A script stands in for a launcher.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# ./mpiexec PROGRAM...: two ranks, without the variables of $LOSES. ./app: runs TEST, and its library LIBRARY_TEST.
make_job() {
    script mpiexec 'for name in $LOSES; do unset "$name"; done' 'for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 "$@" || exit; done'
    local headers=(-include stdio.h -include stdlib.h -include string.h -include unistd.h)
    cc "${headers[@]}" -shared -fPIC -x c - -o libsolver.so <<<"int solve(void) { ${2:-}; return 0; }"
    cc "${headers[@]}" -x c - -x none -o app -L. -lsolver "-Wl,-rpath,$PWD" <<<"int solve(void); int main(void) { $1; return solve(); }"
}

# finds OPTIONS [ARGUMENT]...: the cure has just these options, and passes.
finds() {
    run envprop-run --bisect "${@:2}"
    echo "$err"
    has "${err##*$'\n'}" "    envprop-run $1 ./"
    is "$(grep -c 'fails as typed' <<<"$err")" 5
    runs=$(grep -c '^run ' <<<"$err")
    run bash -c "${err##*$'\n'}"
}

# finds_nothing TEXT [ARGUMENT]...
finds_nothing() {
    try envprop-run --bisect "${@:2}"
    echo "$err"
    has "$status $(tr -s ' \n' '  ' <<<"$err")" "$1"
    is "$status" 1
    lacks "$err" 'The cause'
}

one_among_many_takes_few_runs() {
    export V{1..150}=1
    export LOSES && LOSES=$(echo V{1..150})
    make_job ''
    printf '%s\n' '#!/usr/bin/python3' 'import os' 'os.environ["V97"]' >rank.py && chmod +x rank.py
    finds '--ranks all --program-only rank.py -x V97' ./mpiexec ./rank.py
    ((runs - 8 <= 11))
    [[ ! -e ~/.envprop ]]
}

two_variables_are_found_together() {
    export A=1 B=1 C=1 LOSES='A C' SOLVER_MODE=bad SOLVER_LEVEL=1
    make_job 'if (!getenv("A")) return 1' 'if (!getenv("SOLVER_LEVEL") || getenv("SOLVER_MODE")) return 2'
    finds '--ranks all --program-only app -u SOLVER_MODE -x A' ./mpiexec ./app
}

one_entry_of_a_search_path_is_found() {
    make_job ''
    mkdir good bad other && echo 'ok = 1' >good/tool.py && echo 'ok = 0' >bad/tool.py && : >other/more.py
    export PYTHONPATH=$PWD/other:$PWD/bad:$PWD/good
    finds "--remove PYTHONPATH=$PWD/bad" ./mpiexec /usr/bin/python3 -Bc 'import more, tool; exit(not tool.ok)'
    export PYTHONPATH=/a:/b:$PWD/good:/c LOSES=PYTHONPATH
    finds "--prepend PYTHONPATH=$PWD/good" ./mpiexec /usr/bin/python3 -Bc 'import tool'
    export PYTHONPATH=$PWD/good:$PWD/bad LOSES=
    finds "--program python3 --prepend PYTHONPATH=$PWD/good" ./mpiexec env "PYTHONPATH=$PWD/bad:$PYTHONPATH" /usr/bin/python3 -Bc 'import tool; exit(not tool.ok)'
}

a_limit_is_found() {
    make_job 'for (int i = 0; i < 100; i++) if (dup(0) < 0) return 1'
    script job 'ulimit -S -n 50' './mpiexec ./app'
    finds '--limit nofile' ./job
    script rank.sh 'ulimit -S -n 50' 'exec ./app'
    finds '--program app --limit nofile' ./mpiexec ./rank.sh
}

a_script_never_sees_a_variable_change() {
    export WORK=work OUT=out KEY=1 LOSES=KEY
    make_job 'getenv("OUT"); if (!getenv("KEY")) return 1' 'getenv("WORK")'
    script job 'unset OUT' 'echo "job $WORK ${OUT-}" >>seen' './mpiexec ./rank.sh'
    script rank.sh 'echo "rank $WORK ${OUT-} ${KEY-}" >>seen' ./app
    finds '--ranks all --program-only app -x KEY' ./job
    script job 'unset OUT' 'echo "job $WORK ${OUT-}" >>seen' './mpiexec ./rank.sh' false
    finds_nothing 'Nothing helped' ./job
    is "$(sort -u seen | xargs)" 'job work rank work'
}

a_launchers_change_does_not_reach_a_ranks_script() {
    make_job ''
    cc -x c - -o mpirun <<<'#include <stdlib.h>
        #include <unistd.h>
        int main(int count, char **words) { setenv("PMI_RANK", "0", 1); return getenv("MAP") ? 1 : execv(words[1], words + 1); }'
    script rank.sh 'echo $MAP >>seen'
    MAP=bad finds '--program-only mpirun -u MAP --program rank.sh -x MAP=bad' ./mpirun ./rank.sh
    is "$(sort -u seen)" bad
}

no_program_is_pointed_at_the_references_output() {
    mkdir old new
    make_job 'fputs(getenv("OUT") ? getenv("OUT") : "-", fopen("seen", "a"))' \
        'fputs(getenv("DIR") ? getenv("DIR") : "-", fopen("seen", "a")); getenv("EXTRA"); if (!access("broken", F_OK)) return 1'
    OUT=old DIR=$PWD/old EXTRA=$PWD/old/new-file run envprop-run --diff --trace good ./mpiexec ./app
    rm seen && touch broken
    OUT=new DIR=$PWD/new finds_nothing 'Not tried, because a change could make your job touch the wrong files: EXTRA, DIR, OUT' --against good ./mpiexec ./app
    lacks "$(<seen)" old
    lacks "$(<seen)" -
}

a_runtime_asks_for_the_application() {
    needs gfortran
    make_job ''
    printf '%s\n' 'character(20) v' 'call get_environment_variable("MODE", v)' 'if (v /= "") stop 1' end >f.f90
    gfortran f.f90 -o fortran
    MODE=run7 finds_nothing 'Not tried, because a change could make your job touch the wrong files: MODE' ./mpiexec ./fortran
}

no_secret_is_printed() {
    export HF_TOKEN=hushhush LOSES=HF_TOKEN
    make_job 'if (!getenv("HF_TOKEN")) return 1'
    run envprop-run --bisect --trace t -x MY_KEY=hushtyped ./mpiexec ./app --token hushword
    has "$err" '--ranks all --program-only app -x HF_TOKEN'
    lacks "$err$(find t -type f -exec cat {} +)" hush
}

a_job_that_fails_now_and_then_is_called_that() {
    export A=1 LOSES=A
    make_job 'getenv("A")'
    script job './mpiexec ./app' 'echo >>count' '[ $(($(wc -l <count) % 3)) != 1 ]'
    finds_nothing 'fails only now and then' ./job
}

a_trial_with_fewer_ranks_has_not_passed() {
    make_job 'if (getenv("PMI_RANK")[0] == 49) return 1'
    cc -x c - -o mpirun <<<'#include <stdlib.h>
        int main(void) { return system(getenv("COUNT") ? "PMI_SIZE=2 sh -c \"PMI_RANK=0 ./app; PMI_RANK=1 ./app\"" : "PMI_RANK=0 PMI_SIZE=1 ./app") != 0; }'
    COUNT=2 finds_nothing 'starts too few ranks' ./mpirun
}

it_keeps_to_its_runs_and_keeps_their_output() {
    export A=1 LOSES=A
    make_job 'puts("said"); if (getchar() != EOF || !getenv("A")) return 1'
    try envprop-run --bisect=3 ./mpiexec ./app <<<typed
    is "$status $out $(grep -c '^run ' <<<"$err")" '1  3'
    has "$err" '--ranks all --program-only app -x A ./mpiexec'
    has "$(cat ~/.envprop/bisect-*/run-2.txt)" said
    rm -r ~/.envprop
    finds_nothing 'passes as typed' true
    [[ ! -e ~/.envprop ]]
    refuses 'not a number of runs' --bisect=0
}

removing_an_entry() {
    export L=/a:/b:/a:/c
    prints /b:/c envprop-run --remove L=/a env L=/b:/a:/c show L
    prints - envprop-run --remove L=/a env L=/a show L
    prints '/b:/c|/a:/b:/a:/c' envprop-run --program show --remove L=/a sh -c 'show L; printenv L'
    prints /a:/b:/c envprop-run --remove L=/a --prepend L=/a show L
    prints /b:/c envprop-run --check --prepend L=/a --remove L=/a env PMI_RANK=0 show L
    echo 'remove = "L=/%{env.X}";' >conf
    X=b prints /a:/a:/c envprop-run -c conf show L
    refuses 'the entry for L is empty' --remove L=
}

no_script_that_the_failed_run_did_not_show_sees_a_change() {
    make_job 'system("./clean")' 'if (getenv("MODE")) return 1'
    script clean 'echo "${MODE-unset}" >>seen'
    mkdir bin && script bin/app ./clean 'exec ./app'
    MODE=bad finds '--ranks all --program-only app -u MODE' ./mpiexec bin/app
    cc -x c - -o mpirun -include stdlib.h -include unistd.h <<<'int main(int count, char **words) {
        return getenv("MODE") ? 1 : putenv("PMI_RANK=0") + execvp(words[1], words + 1); }'
    script job './mpirun true && ./mpirun ./clean'
    MODE=bad finds '--program-only mpirun -u MODE' ./job
    is "$(sort -u seen)" bad
}

a_relative_or_future_file_is_spared() {
    make_job '' 'if (getenv("OUT")) return 1'
    mkdir -p run/results 'run/my runs'
    script job 'cd run && ../mpiexec ../app'
    for OUT in results new.h5 'my runs'; do OUT=$OUT finds_nothing 'the wrong files: OUT' ./job; done
}

another_program_of_that_name_sees_no_change() {
    make_job '' 'if (getenv("CASE")) return 1'
    echo 'import os; print(os.environ.get("CASE"), file=open("seen", "a"))' >clean.py
    echo 'import ctypes; exit(ctypes.CDLL("./libsolver.so").solve())' >train.py
    script job 'python3 clean.py' './mpiexec python3 train.py'
    CASE=run7 finds '--ranks all --program-only python3 -u CASE' ./job
    script rank.sh 'python3 clean.py' 'python3 train.py'
    CASE=run7 finds_nothing 'the wrong files: CASE' ./mpiexec ./rank.sh
    is "$(sort -u seen)" run7
}

what_is_given_back_reaches_no_script() {
    export WORK=work LOSES=WORK
    make_job 'system("./post"); if (!getenv("WORK")) return 1'
    script post 'echo "${WORK-unset}" >>seen'
    finds '--ranks all --program-only app -x WORK' ./mpiexec ./app
    is "$(sort -u seen)" unset
}

an_address_is_no_file() {
    make_job '' 'if (getenv("SERVER")) return 1'
    for SERVER in 27000@lic.uni.edu 10.1.0.0/16; do SERVER=$SERVER finds '--ranks all --program-only app -u SERVER' ./mpiexec ./app; done
}

check one_among_many_takes_few_runs
check two_variables_are_found_together
check one_entry_of_a_search_path_is_found
check a_limit_is_found
check a_script_never_sees_a_variable_change
check a_launchers_change_does_not_reach_a_ranks_script
check no_script_that_the_failed_run_did_not_show_sees_a_change
check a_relative_or_future_file_is_spared
check no_program_is_pointed_at_the_references_output
check a_runtime_asks_for_the_application
check no_secret_is_printed
check a_job_that_fails_now_and_then_is_called_that
check a_trial_with_fewer_ranks_has_not_passed
check it_keeps_to_its_runs_and_keeps_their_output
check removing_an_entry
check another_program_of_that_name_sees_no_change
check what_is_given_back_reaches_no_script
check an_address_is_no_file
finish
