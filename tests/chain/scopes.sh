#!/bin/bash
# Rules after a selector: what they deliver, how often, and what is undone.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
show=$programs/show

a_selected_name_gets_the_value_that_a_hop_lost() {
    export FOO=$nasty
    prints "$(hex "$FOO")" envprop-run --trace t "$@" env -i PMI_RANK=0 "$show" %FOO
    run envprop-trace --check t
    prints "$(hex "$FOO")" envprop-run "$@" outside -FOO PMI_RANK=0 "$show" %FOO
    prints new envprop-run "$@" env FOO=new PMI_RANK=0 show FOO
}

only_the_selected_get_it() {
    export FOO=1 HOSTNAME=here
    prints - envprop-run --ranks 1 -x FOO env -i PMI_RANK=0 "$show" FOO
    prints '1 -' envprop-run --ranks 0 -x '*O*' env -i PMI_RANK=0 "$show" FOO HOSTNAME
    prints - envprop-run -u FOO --ranks 0 -x FOO env PMI_RANK=0 show FOO
    prints - envprop-run --ranks 0 -u FOO --ranks all -x FOO env PMI_RANK=0 show FOO
}

a_selected_name_is_no_part_of_the_plan_or_a_message() {
    BIG=$(printf '%0120000d' 0) MY_TOKEN=private run envprop-run -v --trace t --ranks all -x BIG -x MY_TOKEN \
        env -i PMI_RANK=0 /bin/sh -c 'echo ${#BIG} $MY_TOKEN'
    is "$out" '120000 private'
    lacks "$err$(cat t/*/*)" private
    lacks "$err$(cat t/*/*)" ASIDE
}

check_sees_a_loss_beside_a_selected_unset() {
    script mpiexec 'PMI_RANK=0 PMI_SIZE=2 show FOO' 'outside $1 PMI_RANK=1 PMI_SIZE=2 show FOO'
    FOO=1 prints '-|1' envprop-run --trace t -x FOO --ranks 0 -u FOO ./mpiexec
    run envprop-trace --check t
    FOO=1 prints '-|-' envprop-run --trace t -x FOO --ranks 0 -u FOO ./mpiexec -FOO
    try envprop-trace --check t
    is "$status" 1
    has "$out" 'In rank 1 on'
    has "$out" 'FOO is missing'
}

check_sees_the_loss_of_a_ranks_own_value() {
    prints - envprop-run --trace t -x 'R=%{rank}' env PMI_RANK=0 outside -R show R
    try envprop-trace --check t
    has "$out" 'R is missing'
}

a_program_rule_holds_each_time() {
    script app 'show A B' '[ $# = 0 ] || exec "$@"'
    script rsh 'shift' 'exec env -i PATH="$PATH" B=login sh -c "$*"'
    B=1 prints '1 -|1 -|1 -' envprop-run --hosts n1 --program app -x A=1 -u B \
        ./app env A=2 B=2 ./app env A=3 ./rsh n1 ./app
    A=x prints 'xy -|xy -' envprop-run --program app -x 'A=%{env.A}y' ./app ./app
}

a_wrapped_program_gets_its_rules_once() {
    needs valgrind
    run envprop-run -v --program show -x A=1 --wrap 'valgrind -q --tool=none' show A
    is "$out $(wc -l <<<"$err")" '1 1'
    script app 'show A' '[ $# = 0 ] || A=2 ./app'
    prints '1|1' envprop-run --program app -x A=1 --wrap env ./app again
}

a_large_value_is_replaced_and_comes_back() {
    BIG=$(printf '%099000d' 0) ALSO=$(printf '%099000d' 0)
    export BIG ALSO
    script mpiexec 'echo ${#BIG} ${#ALSO}; env | grep -c ASIDE; true'
    prints '1 1|99000 99000|0' envprop-run -x 'BIG=%{rank}' -x 'ALSO=%{rank}' env PMI_RANK=1 \
        sh -c 'echo $BIG $ALSO; env -i PATH="$PATH" ./mpiexec'
}

check a_selected_name_gets_the_value_that_a_hop_lost --ranks all -x FOO
check a_selected_name_gets_the_value_that_a_hop_lost --ranks 0 -x 'F?O'
check a_selected_name_gets_the_value_that_a_hop_lost --program show -x FOO
check a_selected_name_gets_the_value_that_a_hop_lost --program show -x 'F*'
check only_the_selected_get_it
check a_selected_name_is_no_part_of_the_plan_or_a_message
check check_sees_a_loss_beside_a_selected_unset
check check_sees_the_loss_of_a_ranks_own_value
check a_program_rule_holds_each_time
check a_wrapped_program_gets_its_rules_once
check a_large_value_is_replaced_and_comes_back
finish
