#!/bin/bash
# The HTCondor bridge, and envprop-run as USER_JOB_WRAPPER, on a real pool.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
on_cluster --debian13 --condor
export FOO=1 ODD=$nasty OTHER=other

# describe HOST ARGUMENTS [LINE]...: writes job.sub.
describe() {
    printf '%s\n' "executable = $programs/show" "arguments = $2" 'output = out.$(Process)' \
        'error = err.$(Process)' 'log = log' 'should_transfer_files = NO' \
        "requirements = Machine == \"$1\"" "${@:3}" queue >job.sub
}

# Runs a call of condor_submit and waits. Sets $out to what the jobs printed.
submit() {
    rm -f log out.* err.*
    run "$@"
    local said=$err
    run condor_wait log
    out=$(cat out.*) err=$said$(cat err.*)
}

is_lost_without_envprop() {
    describe n1 FOO
    submit condor_submit job.sub
    is "$out" -
}

# delivers_whatever_the_file_says OTHER_AND_MINE [LINE]...
delivers_whatever_the_file_says() {
    use_mark
    describe n1 'FOO %ODD @mark OTHER MINE' "${@:2}"
    submit envprop-run -x FOO -x ODD --preload libmark.so condor_submit job.sub
    is "$out$err" "1 $(hex "$ODD") marked $1"
}

keeps_the_files_own_preload() {
    use_mark
    describe n1 '@mark R FOO' "${1/MARK/$PWD/libmark.so}"
    submit envprop-run -x FOO -x 'R=%{rank}/%{size}' condor_submit job.sub
    is "$out$err" "marked 0/1 $2"
}

reads_a_file_from_a_pipe_and_the_command_line() {
    describe n1 'FOO OTHER'
    echo 'getenv = true' >more.sub
    submit envprop-run -x FOO sh -c '(echo include : more.sub; sed "s/$/\r/" job.sub) | condor_submit'
    is "$out" '1 other'
    sed -i '$d' job.sub
    submit envprop-run -x FOO condor_submit -batch-name x job.sub -a getenv=OTHER -queue 1
    is "$out" '1 other'
}

refuses_secrets() {
    describe n1 'FOO HF_TOKEN MY_KEY ENVPROP_PLAN' "$@"
    submit envprop-run -x FOO -x 'MY_KEY=hush-hush' condor_submit job.sub
    is "${out% *}" '1 - -'
    has "$err" 'public: MY_KEY'
    lacks "$(tr _- /+ <<<"${out##*.}" | base64 -d 2>/dev/null | tr -d '\0')" hush
    describe n1 HF_TOKEN
    HF_TOKEN=hush submit envprop-run -x 'HF_*' condor_submit job.sub
    is "$out" -
    has "$err" 'public: HF_TOKEN'
    try envprop-run --wrap 'env MY_KEY=hush' condor_submit job.sub
    is "$status $out" '125 '
    has "$err" 'a value for MY_KEY'
    lacks "$err" hush
}

a_file_in_doubt_runs_unchanged() {
    describe n1 'FOO OTHER' 'names = OTHER' 'getenv = $(names)'
    submit envprop-run -x FOO condor_submit job.sub
    is "$out" '- other'
    has "$err" 'runs unchanged'
}

each_slot_gets_its_gpu_from_the_job_wrapper() {
    describe n2 '_CONDOR_SLOT CUDA_VISIBLE_DEVICES FOO' \
        'requirements = Machine == "n2" && SlotID == $(Process) + 1'
    sed -i '$s/$/ 2/' job.sub
    submit condor_submit job.sub
    is "$out$err" $'slot1 0 -\nslot2 1 -'
    submit envprop-run -x FOO condor_submit job.sub
    is "$out$err" $'slot1 0 1\nslot2 1 1'
}

check is_lost_without_envprop
check delivers_whatever_the_file_says '- -'
check delivers_whatever_the_file_says '- 1' 'getenv = false' 'environment = "MINE=1"'
check delivers_whatever_the_file_says 'other 1' 'GetEnv = True' 'environment = MINE=1;X=2'
check delivers_whatever_the_file_says 'other -' 'get_env = OTHER'
check delivers_whatever_the_file_says 'other -' 'getenv = !LD_*, !FOO'
check keeps_the_files_own_preload 'environment = "FOO=file LD_PRELOAD='"'MARK'"'"' file
check keeps_the_files_own_preload 'env = X=1;LD_PRELOAD=MARK' 1
check reads_a_file_from_a_pipe_and_the_command_line
check refuses_secrets 'getenv = true'
check a_file_in_doubt_runs_unchanged
check each_slot_gets_its_gpu_from_the_job_wrapper
finish
