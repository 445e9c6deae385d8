#!/bin/bash
# --diff on jobs that people have reported in public; see ./reports.bash. The cause must be in the first five lines.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
for file in site.sh mpi.sh container.sh reports.bash; do
    # shellcheck source=/dev/null
    source "$tests_folder/cluster/$file"
done
on_cluster --nodes 2 --slurm

# shellcheck disable=SC2154
names_the_cause_of() {
    use_site
    "$1"
    report_of "${job[@]}"
    ((status != 0))
    # A shell shows neither the variable that it missed, nor the line that it could not read.
    if [[ $1 == @(task_dies_while_it_activates_conda|generated_script_has_a_syntax_error) ]]; then
        has "$top" 'exited 1 before any launcher ran'
        return
    fi
    grep -qE "$(IFS='|' && echo "${cause[*]}")" <<<"$top"
}

# shellcheck disable=SC2154
for name in "${reports[@]}"; do check names_the_cause_of "$name"; done
finish
