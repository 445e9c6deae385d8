#!/bin/bash
# envprop-run's command line and configuration files.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

names_each_mistake_in_an_option() {
    mkdir 'a b' && cp "$programs/libmark.so" 'a b' && cp "$programs/libmark.so" a:b.so
    echo text >text.so
    refuses "-x: '1A' is not a variable name" -x 1A
    refuses "-x: '' is not a variable name" -x =1
    refuses "its own option" -x A,B
    refuses "--set: 'A*' is not a variable name" --set 'A*=1'
    refuses "-u: 'A[' is not" -u 'A['
    refuses "--default: 'A' lacks =VALUE" --default A
    refuses "--prepend: the entry for PATH is empty" --prepend PATH=
    refuses "ENVPROP_PLAN belongs to envprop" -x ENVPROP_PLAN=1
    refuses "--preload: libmissing.so: No such file" --preload libmissing.so
    refuses "--preload: ./text.so is not a shared library" --preload ./text.so
    refuses "--preload: /usr: Is a directory" --preload /usr
    refuses "blank or a colon" --preload 'a b/libmark.so'
    refuses "blank or a colon" --preload ./a:b.so
    refuses "--prelod is not an option; did you mean --preload?" --prelod x
    refuses "-Z is not an option" -Z
    refuses "too large" -x "BIG=$(printf '%0120000d' 0)"
    has "$err" "BIG (-x)"
}

names_each_mistake_in_a_file() {
    refuses_file() {
        printf '%b' "$2" >bad.conf
        refuses "$1" -c bad.conf
    }
    refuses_file "bad.conf:2: unknown key 'prelaod'; did you mean 'preload'?" '\nprelaod = "x";'
    refuses_file "bad.conf:2: syntax error" 'keep = "A";\nset = A=1;\n'
    refuses_file "bad.conf:1: syntax error" 'keep = [ "A"'
    refuses_file "bad.conf:1: keep takes a string" 'keep = 5;'
    refuses_file "bad.conf:2: '1B' is not a variable name" 'keep = [ "A",\n "1B" ];'
    refuses_file "not closed" 'keep = "A"; /* set = "B=1";\n'
    refuses_file "bad.conf:1: write config" '@include "/"\n'
    refuses_file "name itself" 'config = "bad.conf";'
    refuses_file "not a text file" 'keep = "A";\0'
    refuses "-c: /usr: Is a directory" -c /usr
    refuses "-c: ./missing.conf: No such file" -c ./missing.conf
    refuses "larger than 1 MiB" -c /dev/zero
    ENVPROP_CONFIG=missing.conf refuses "ENVPROP_CONFIG: missing.conf: No such file"
}

exits_as_env_does() {
    touch closed
    try envprop-run missing-program
    is "$status" 127
    try envprop-run ./closed
    is "$status" 126
    try envprop-run -x A=1
    is "$status" 125
    try envprop-run -x
    has "$err" "-x needs a value"
}

stops_at_the_first_word_that_is_no_option() {
    prints '-x A' envprop-run echo -x A
    prints '--help' envprop-run -- printf '%s\n' --help
}

reads_files_in_their_order() {
    mkdir -p "$PWD"/{etc,xdg}/envprop
    cp "$build"/{envprop-run,envprop-hop,libenvprop.so} .
    echo 'append = "L=site";' >etc/envprop/envprop.conf
    echo 'append = "L=user";' >xdg/envprop/envprop.conf
    echo 'append = "L=cwd";' >envprop.conf
    for name in one two option; do echo "append = \"L=$name\";" >$name.conf; done
    export XDG_CONFIG_HOME=$PWD/xdg ENVPROP_CONFIG=one.conf:two.conf
    prints site:user:one:two:option:last ./envprop-run -c option.conf --append L=last show L
    prints option ./envprop-run -c option.conf --no-config show L
}

a_nested_call_does_not_read_a_file_again() {
    echo 'set = "A=file";' >a.conf
    ENVPROP_CONFIG=$PWD/a.conf prints option envprop-run -x A=option envprop-run show A
}

paths_in_a_file_start_from_that_file() {
    mkdir tool && cp "$programs/libmark.so" tool
    echo 'config = "inner.conf";' >tool/outer.conf
    echo 'preload = "./libmark.so";' >tool/inner.conf
    prints marked envprop-run -c tool/outer.conf show @mark
}

reads_a_file_however_it_was_saved() {
    printf '%s\n' 'set = [ "A=é",' ' "B=2" ];' '# the end' >plain.conf
    sed 's/$/\r/' plain.conf >crlf.conf
    printf '\xef\xbb\xbf%s' "$(<plain.conf)" >marked.conf
    iconv -f UTF-8 -t UTF-16 crlf.conf >utf16.conf
    for file in *.conf; do prints 'é 2' envprop-run -c "$file" show A B; done
}

dry_run_lists_rules_and_runs_nothing() {
    printf '\nkeep = "NCCL_*";\n' >a.conf
    run envprop-run -n -c a.conf -x 'A=b c' touch started
    has "$(tr -s ' ' <<<"$out")" "--keep 'NCCL_*' # a.conf:2"
    has "$(tr -s ' ' <<<"$out")" "--set 'A=b c' # the command line"
    [[ ! -e started ]]
}

help_and_version_work_despite_a_broken_file() {
    export ENVPROP_CONFIG=missing.conf
    run envprop-run --help
    has "$out" --preload
    run envprop-run --version
    has "$out" "envprop-run 0."
}

check names_each_mistake_in_an_option
check names_each_mistake_in_a_file
check exits_as_env_does
check stops_at_the_first_word_that_is_no_option
check reads_files_in_their_order
check a_nested_call_does_not_read_a_file_again
check paths_in_a_file_start_from_that_file
check reads_a_file_however_it_was_saved
check dry_run_lists_rules_and_runs_nothing
check help_and_version_work_despite_a_broken_file
finish
