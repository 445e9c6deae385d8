#!/bin/bash
# Nearly all values of real environments are plainly harmless, and so stay visible.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
on_cluster --slurm
figures=$scratch/figures

use_site() {
    needs_lab lmod
    needs_lab ompi5
    local name root
    for name in gcc openmpi hdf5 netcdf-c fftw cuda nccl cmake py-numpy intel-oneapi-mkl; do
        root=/sw/spack/linux-rhel8-zen2/gcc-12.2.0/$name-1.2.3-$(md5sum <<<$name | base32 | tr '[:upper:]' '[:lower:]' | head -c 32)
        mkdir -p modules/$name
        {
            printf "prepend_path('%s', '$root/%s')\n" PATH bin LD_LIBRARY_PATH lib CPATH include MANPATH share/man
            printf "setenv('%s', '%s')\n" "${name//-/_}_ROOT" "$root" "${name//-/_}_VERSION" 1.2.3 \
                "${name//-/_}_FLAGS" "-O2 -I$root/include -Wl,-rpath,$root/lib"
        } >modules/$name/1.2.3.lua
    done
    printf '%s\n' ". $lab/lmod/lmod/lmod/init/profile" "module use $PWD/modules" 'module -q load $(ls modules)' \
        "eval \"\$($lab/lmod/bin/micromamba shell hook -s bash)\"" "micromamba activate $lab/ompi5" \
        'eval "$(TERM=xterm dircolors -b)"' >setup
}

# Functions, Lmod's tables and Open MPI's key for the job do not count.
stays_visible_in() {
    use_site
    run bash -c ". ./setup; PATH=\$PATH:/srv/envprop/bin; $* envprop-run --diff --trace t /bin/true"
    head -qn 2 t/*/* | tr ' ' '\n' | grep '^+' | grep -vE '^\+(BASH_FUNC_|_ModuleTable|__LMOD_|.*precondition_transports)' >values
    local hidden
    hidden=$(grep -E '^[^:]*:[0-9a-f]{8}!' values | cut -d : -f 1 | xargs)
    echo "# $(wc -w <<<"$hidden") of $(wc -l <values) values are hidden in $*: $hidden" >>"$figures"
    (($(wc -l <values) > 60 && $(wc -w <<<"$hidden") * 50 <= $(wc -l <values))) || fail "hidden: $hidden"
}

check stays_visible_in env
check stays_visible_in salloc -Q -N 2 srun -N 1 -n 1 --cpu-bind=cores
check stays_visible_in /usr/bin/mpirun.openmpi -n 1
check stays_visible_in mpirun -n 1
cat "$figures"
finish
