#!/bin/bash
# What the library adds to the start of each program, in time and memory.
set -euo pipefail
# Beside the installed library, so that the loader's path to each is as long.
empty_library=$(dirname "$(find "$PWD" -name libenvprop.so)")/libempty.so
cc -shared -x c /dev/null -o "$empty_library"
printf '%s\n' '#!/bin/sh' 'export OMP_NUM_THREADS=4' 'exec "$@"' >wrapper
chmod +x wrapper

# environment TIMES, plan TIMES: a typical one, that many times over.
environment() {
    local names=(MODULE CRAY SITE LMOD HDF5 PYTHON XDG BOOST FFTW INTEL) i
    echo -n "env -i PATH=$PATH $(seq -s ' ' -f 'NCCL_%g=1' $((3 * $1)))"
    for ((i = 0; i < 50 * $1; i++)); do echo -n " ${names[i % 10]}_ROOT_$i=/opt/site/software"; done
}
plan() {
    echo "envprop-run --no-config -x 'NCCL_*'"
    for ((i = 0; i < $1; i++)); do
        echo "-x MODULE_ROOT_$((10 * i)) -x THREADS_$i=4 --prepend LIST_$i=/opt/tool/lib -x 'GPU_$i=%{local_rank}'"
    done
}
empty() { echo "$(environment "$1") LD_PRELOAD=$empty_library"; }
chain() { echo "$(environment "$1") $(plan "$1" | paste -sd ' ')"; }
cpu=$(($(nproc) - 1))

echo "Spawning and reaping /bin/true"
taskset -c $cpu race 4000 \
    'an empty preload library' "$(empty 1) timer /bin/true" \
    'the same again (the noise)' "$(empty 1) timer /bin/true" \
    'no preload' "$(environment 1) timer /bin/true" \
    'envprop' "$(chain 1) timer /bin/true" \
    'envprop, with a hook that has to restore' "$(chain 1) timer -u /bin/true" \
    'fakechroot' "$(environment 1) fakechroot timer /bin/true" \
    'a sh wrapper script' "$(environment 1) timer ./wrapper /bin/true"

for times in 10 20; do
    echo "The same with $times times the variables and rules"
    taskset -c $cpu race 2000 \
        'an empty preload library' "$(empty $times) timer /bin/true" \
        'envprop' "$(chain $times) timer /bin/true" \
        'envprop, with a hook that has to restore' "$(chain $times) timer -u /bin/true"
done

appends() { echo "$(environment 1) $(printf '%s ' envprop-run --no-config; seq -s ' ' -f '--append LIST=/opt/tool/%g/lib' "$1")"; }
echo "With many entries for one list: a start, one that restores the list, and envprop-run itself"
for timer in 'timer /bin/true' 'timer -u /bin/true'; do
    taskset -c $cpu race 300 '50 --append rules' "$(appends 50) $timer" '500 of them' "$(appends 500) $timer"
done
for count in 50 500; do calls+=("$count --append rules" "timer $(appends $count) /bin/true"); done
taskset -c $cpu race 300 "${calls[@]}"

# The mean over 200 processes, since the random place of the stack moves it by a page.
private_memory() {
    eval "$1" "sh -c 'for i in \$(seq 200); do cat /proc/self/smaps_rollup; done'" |
        awk '$1 == "Anonymous:" { sum += $2; count++ } END { print sum / count }'
}
echo "Private memory added to cat, in KiB"
without=$(private_memory "$(environment 1)")
for variant in empty chain; do
    awk -v label="${variant/chain/envprop}" -v with="$(private_memory "$($variant 1)")" \
        -v without="$without" 'BEGIN { printf "  %-52s %6.1f\n", label, with - without }'
done
