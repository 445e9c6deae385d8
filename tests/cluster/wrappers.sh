#!/bin/bash
# The recipes of docs/wrappers.rst.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cluster/mpi.sh
source "$tests_folder/cluster/mpi.sh"
on_cluster --slurm

pytorch_trains_over_both_hosts() {
    needs_lab torch
    use_mpi ompi4
    cp "$tests_folder/programs/train.py" .
    export PATH=$lab/torch/bin:$PATH OMP_NUM_THREADS=1
    follow_section wrappers.rst 'PyTorch without torchrun'
    try srun -N 2 env RANK=0 WORLD_SIZE=2 python train.py
    has "$err" 'MASTER_ADDR expected'
}

only_the_application_is_profiled() {
    needs valgrind
    use_mpi ompi4
    build_hello
    mv hello app
    export ENVPROP_CONFIG=$PWD/wire-up.conf
    script site-wrapper 'uname' '"$@"' 'date'
    file_from_page wrappers.rst steps.sh
    file_from_page wrappers.rst profile.conf
    follow_section wrappers.rst 'Profiling the application alone'
    is "$(find logs -type f | wc -l) $(grep -l Command: logs/*/1 | wc -l)" '12 3'
    for log in logs/*/[01]; do is "$(grep -c ^PROFILE: "$log") $(grep -c ^Linux "$log")" '1 1'; done
    for profile in logs/*/*.prof; do grep -qa "$PWD/app" "$profile"; done
}

a_wrapper_is_not_profiled() {
    use_mpi ompi4
    needs "${1%% *}"
    run envprop-run --ranks all --preload libprofiler.so.0 -x 'CPUPROFILE=profile.%{rank}' --wrap "$1" \
        "$mpirun" -H n1,n2 show @host
    is "$(grep -c ^PROFILE: <<<"$err") $(grep -la /srv/bin/show profile.* | wc -l)" '2 2'
}

devices_come_from_the_binding_and_the_host() {
    file_from_page wrappers.rst nearest-gpu
    follow_section wrappers.rst 'A device from the binding, and an interface from the host'
}

check pytorch_trains_over_both_hosts
check only_the_application_is_profiled
for wrapper in 'numactl -l' 'strace -o /dev/null'; do check a_wrapper_is_not_profiled "$wrapper"; done
check devices_come_from_the_binding_and_the_host
finish
