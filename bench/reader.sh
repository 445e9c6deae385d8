#!/bin/bash
# envprop-trace on generated traces of 100 ranks for each host.
set -euo pipefail
runners=()
for hosts in 100 300 1000; do
    mkdir $hosts
    generate-trace $hosts $hosts 100
    runners+=("the tree of ${hosts}00 ranks ($(du -sm $hosts | cut -f 1) MB)" "timer envprop-trace $hosts")
done
echo "Reading a trace"
race 5 "${runners[@]}" '--why for 100000 ranks' 'timer envprop-trace --why LOST 1000' \
    '--check for 100000 ranks' 'timer envprop-trace --check 1000'
command time -f 'Peak memory for this tree: %M KiB' envprop-trace 1000
