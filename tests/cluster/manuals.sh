#!/bin/bash
# Every command in the manual pages.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
on_cluster --nodes 2

follows_the_manual() {
    mkdir bin
    ln -s /usr/bin/mpirun.openmpi bin/mpirun
    echo 'int main(void) { return 0; }' | mpicc.openmpi -Wl,--no-as-needed -x c - -o app
    printf '%s' '__attribute__((constructor)) static void tell(void) { printf("libprof.so is in %s\n", program_invocation_short_name); fflush(stdout); }' |
        cc -D_GNU_SOURCE -include errno.h -include stdio.h -shared -fPIC -x c - -o libprof.so
    local file
    while read -r file; do file_from_page "$1" "$file"; done < <(sed -n 's/^    \$ cat //p' "$tests_folder/../docs/$1")
    # sshd gives the same PATH, and so the reports find no difference in it.
    echo "PATH=$PWD/bin:\$PATH" >~/.bashrc
    follow_page "$1" '' env -i HOME="$HOME" PATH="$PWD/bin:$PATH" OMPI_MCA_hwloc_base_binding_policy=none
}

for page in envprop-run.1 envprop-trace.1 envprop.conf.5 envprop.7; do check follows_the_manual $page.rst; done
finish
