#!/bin/bash
# envprop-trace on generated traces of 100 ranks for each host. $BASELINE is 0.1.0's envprop-trace.
set -euo pipefail
# It exits 1, as the ranks differ.
# shellcheck disable=SC2016
printf '%s\n' '#!/bin/sh' 'envprop-trace --diff "$1"; test $? = 1' >report
chmod +x report
runners=()
for hosts in 1000 300 100; do
    mkdir $hosts
    generate-trace $hosts $hosts 100
    runners+=("--diff for ${hosts}00 ranks ($(du -sm $hosts | cut -f 1) MB)" "timer ./report $hosts")
done
echo "Reading a trace"
race 5 "0.1.0's --why for 100000 ranks" "timer $BASELINE --why LOST 1000" "${runners[@]}" \
    '--why for 100000 ranks' 'timer envprop-trace --why LOST 1000' \
    '--check for 100000 ranks' 'timer envprop-trace --check 1000' 'the tree of 100000 ranks' 'timer envprop-trace 1000'
echo "Against a reference"
race 3 '--diff for 100000 ranks' 'timer ./report 1000' '--against itself' 'timer envprop-trace --against 1000 1000'
command time -f 'Peak memory for this report: %M KiB' ./report 1000
