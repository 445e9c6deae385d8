#!/bin/bash
# A process's own environment counts, also where threads or a shell's table make it hard to read.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
export FOO=old HF_TOKEN=hush

an_idle_thread_changes_nothing() {
    needs python3
    prints 'new added -' envprop-run --all python3 -c "
import os, subprocess, threading, time
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
os.environ.update(FOO='new', B='added')
del os.environ['HF_TOKEN']
subprocess.run(['show', 'FOO', 'B', 'HF_TOKEN'], env={'PATH': os.environ['PATH']})"
}

# Some calls fail without envprop too, as the C library hands the kernel an array that has been freed.
a_thread_may_set_variables_meanwhile() {
    for _ in 1 2 3; do
        run envprop-run -x FOO "$@" threads set
        is "$err" ''
        ((${out%% *} > 0))
    done
}

another_threads_child_inherits_no_environment() {
    run envprop-run -x FOO threads spawn
    has "$out" '150 of 150'
    has "$out" '-> /proc/'
    lacks "$out" memfd
}

bash_passes_its_latest_value() {
    prints new envprop-run "$@" bash -c 'export FOO=new; exec -c show FOO'
}

check an_idle_thread_changes_nothing
check a_thread_may_set_variables_meanwhile
check a_thread_may_set_variables_meanwhile --all
check prints old envprop-run -x FOO threads outlive
check another_threads_child_inherits_no_environment
check bash_passes_its_latest_value -x FOO
check bash_passes_its_latest_value --all
finish
