#!/bin/bash
# --bisect against the truth, in seeded jobs with planted causes. SEEDS=1-100 tries more of them.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cluster/site.sh
source "$tests_folder/cluster/site.sh"
on_cluster --nodes 2 --slurm

it_names_just_the_planted_causes() {
    needs_lab mpich5
    for version in old new; do shared_library $version/libversion.so "const char *solver_version(void) { return \"$version\"; }"; done
    shared_library new/libpicky.so "$(<"$tests_folder/oracle/picky.c")" -Lnew -lversion
    cc -x c - -o picky -Lnew -lpicky -Wl,-rpath-link,new <<<'int demand(char **); int main(int count, char **words) { return demand(words); }'
    use_site
    export LD_LIBRARY_PATH=$PWD/new:$LD_LIBRARY_PATH
    patience=6000 try python3 -B "$tests_folder/oracle/causes.py" "${SEEDS:-3-7}"
    echo "$out$err"
    is "$status" 0
    tail -n 1 <<<"$out" >&3
}

# Eight runs in turn must agree, which chance does at most once in 256 jobs.
a_job_that_fails_at_random_gets_no_cause() {
    local claims=0
    export FOO=1
    script mpiexec 'PMI_RANK=0 env -u FOO show FOO'
    script job ./mpiexec 'echo >>count' 'echo "$1 $(wc -l <count)" | md5sum | grep -q "^[0-7]"'
    for seed in $(seq "$([[ ${SEEDS:-} ]] && echo 500 || echo 20)"); do
        : >count
        if envprop-run --bisect --trace t ./job "$seed" 2>/dev/null; then claims=$((claims + 1)); fi
        rm -r t
    done
    echo "$claims of $seed jobs that fail at random got a cause" >&3
    ((claims * 100 < seed))
}

check it_names_just_the_planted_causes 3>&2
check a_job_that_fails_at_random_gets_no_cause 3>&2
finish
