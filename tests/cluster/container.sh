# shellcheck shell=bash disable=SC2034,SC2154
# Images for the Apptainer tests.

# Makes ./box, an image with these programs in /bin. Neither envprop nor the home is mounted in it.
make_box() {
    needs_lab apptainer
    PATH=$PATH:$lab/apptainer/bin
    mkdir -p box/{bin,dev,etc,proc,sys,tmp,var/tmp,.singularity.d/env}
    touch box/etc/{passwd,group} box/.singularity.d/env/99-base.sh
    local program
    for program; do
        cp "$program" box/bin
        ldd "$program" 2>/dev/null | grep -o '/[^ ]*' | xargs -r cp -L --parents -t box
    done
    box=$PWD/box
    exec=(apptainer -s exec --no-mount 'home,cwd' --cwd /)
}

# shellcheck disable=SC2120
make_usual_box() {
    make_box /bin/sh /usr/bin/env "$programs"/{show,static-show} "$@"
}
