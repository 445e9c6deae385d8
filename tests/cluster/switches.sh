#!/bin/bash
# Rank 0's host, where Slurm has a topology whose switches come in another order than the nodes' names.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
on_cluster --nodes 4 --switches 'SwitchName=a Nodes=n[3-4];SwitchName=b Nodes=n[1-2];SwitchName=top Switches=a,b' --slurm

# Rank 0 is on n1 before Slurm 26.05, and on n3 from then on.
all_ranks_meet_at_rank_0() {
    run envprop-run --check -c torch srun -N 4 sh -c 'echo $RANK $(hostname) $MASTER_ADDR:$MASTER_PORT'
    is "$(cut -d ' ' -f 3 <<<"$out" | sort -u | cut -d : -f 1)" "$(awk '$1 == 0 { print $2 }' <<<"$out")"
}

# replay JOB HOME [VARIABLE=VALUE]...: starts four ranks with the variables that Slurm 26.05.5 gave them in that case.
replay() {
    local rank=0 host
    for host in n3 n4 n1 n2; do
        ssh $host env "HOME=$2" "SLURM_JOB_ID=$1" SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_LOCALID=0 SLURM_GTIDS=0 \
            SLURM_TASK_PID=1 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_NUM_NODES=4 "'SLURM_STEP_NODELIST=n[1-4]'" SLURMD_NODENAME=$host \
            SLURM_TOPOLOGY_ADDR_PATTERN=switch.switch.node "${@:3}" envprop-run -c torch printenv MASTER_ADDR &
        rank=$((rank + 1))
    done >addresses
    wait
    out=$(xargs <addresses)
}

the_variables_of_slurm_26.05_lead_to_rank_0() {
    replay 7 "$HOME" SLURM_JOB_SLUID=s1CDMBB679KQ00
    is "$out" 'n3 n3 n3 n3'
}

the_node_list_needs_no_shared_home_where_it_has_the_order() {
    replay 8 /nowhere
    is "$out" 'n1 n1 n1 n1'
    replay 9 /nowhere SLURM_JOB_SLUID=s1CDMBB679KQ00 SLURM_TOPOLOGY_ADDR_PATTERN=node
    is "$out" 'n1 n1 n1 n1'
}

check all_ranks_meet_at_rank_0
check the_variables_of_slurm_26.05_lead_to_rank_0
check the_node_list_needs_no_shared_home_where_it_has_the_order
finish
