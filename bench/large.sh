#!/bin/bash
# large.sh ROUNDS: 100 KiB of JSON in one variable, over ssh to the hosts of the test cluster.
set -euo pipefail
printf -v LARGE '{"name": "a b", "list": [1, 2, 3], "note": "it'"'"'s\\n %05d"},\n' {1..1700}
export LARGE=${LARGE:0:102400}
mpirun='mpirun.openmpi --bind-to none -H n1,n2'
echo "${#LARGE} bytes in one variable, to 2 hosts"
race "$1" 'mpirun -x' "timer $mpirun -x LARGE /bin/true" 'the same again (the noise)' "timer $mpirun -x LARGE /bin/true" \
    envprop "timer envprop-run -x LARGE $mpirun /bin/true" </dev/null
