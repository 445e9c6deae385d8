#!/bin/bash
# Which values are secret, and that those are neither printed nor traced.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# all_that_is_told RULE...: sets $told to what -n, -v and a trace hold.
all_that_is_told() {
    run envprop-run -n "$@"
    told=$out$err
    run envprop-run -v --trace t "$@" env PMI_RANK=0 env -i /bin/true
    told+=$err$(cat t/*/*)
}

is_secret() {
    all_that_is_told "${@:2}" -x "$1"
    lacks "$told" hush
    has "$told" "${1%%=*}=(hidden)"
    prints "${1#*=}" envprop-run "${@:2}" -x "$1" env -i "$programs/show" "${1%%=*}"
}

is_public() {
    all_that_is_told "${@:2}" -x "$1"
    lacks "$told" hidden
    has "$told" "${1#*=}"
}

what_is_made_from_a_secret_is_one() {
    export HF_TOKEN=hush-hush-hush URL=redis://:hush@db,other COPY='Bearer hush-hush-hush'
    all_that_is_told "$@"
    lacks "$told" hush
}

a_files_values_are_shown_by_name() {
    echo COLOUR=hush >.env
    all_that_is_told --env-file .env
    lacks "$told" hush
    has "$told" COLOUR
    all_that_is_told --env-file .env --public COLOUR
    has "$told" COLOUR=hush
}

a_files_preload_can_be_checked() {
    use_mark
    echo "LD_PRELOAD=$PWD/libmark.so" >.env
    prints marked envprop-run --trace t --env-file .env --secret '*' env PMI_RANK=0 show @mark
    run envprop-trace --check t
}

a_message_about_a_secret_lacks_it() {
    refuses 'bad placeholder' -x 'URL=pg://u:hush%{@db'
    lacks "$err" hush
    refuses 'not closed' --wrap "env MY_KEY=hush 'a"
    lacks "$err" hush
    A=1 run envprop-run --why A env -i /usr/bin/env DB=pg://u:hush@db PMI_RANK=0 /bin/true
    lacks "$err" hush
}

a_value_that_nothing_can_receive_is_gone() {
    echo A=hush >.env
    A=hush run envprop-run --trace t "$@" env PMI_RANK=0 env
    lacks "$(cat t/*/* - <<<"$out" | decoded)" hush
}

a_value_that_a_placeholder_reads_stays() {
    prints '- x0.0' envprop-run -x 'A=x%{rank}' -x 'B=%{env.A}.%{rank}' -u A env PMI_RANK=0 show A B
}

for entry in {SSHPASS,OPENAI_APIKEY,my_token,MYSQL_PWD,GITHUB_PAT,AWS_CREDENTIALS,TOKENIZER_KEY,SSH_PKEY}=hush \
    DATABASE_URL=postgres://u:hush@db 'A=x https://u:hu/hush@proxy:3128/a' https_proxy=u:hush@proxy:3128 \
    'A=-----BEGIN OPENSSH PRIVATE KEY----- hush' 'A=host=db password=hush'; do
    check is_secret "$entry"
done
check is_secret COLOUR=hush --secret 'COL*'
check is_secret MY_KEY=hush --public '*' --secret 'MY_*'
for entry in {TOKENIZERS_PARALLELISM,KEYBOARD,UCX_IB_PKEY,MY_PATH,OLDPWD,COMPAT}=plain A=https://host:8080/a@b \
    A=ssh://git@host:22/x A=/opt/a:/opt/python@3.11/bin A=git@host:repo; do
    check is_public "$entry"
done
check is_public MY_KEY=plain --public MY_KEY
check what_is_made_from_a_secret_is_one -x 'A=%{env.HF_TOKEN}' -x 'B=%{env.A}' -x 'C=%{rank}%{env.B}'
check what_is_made_from_a_secret_is_one -x 'A=%{env.URL[rank]}'
check what_is_made_from_a_secret_is_one -x COPY -x 'A=also hush-hush-hush'
check what_is_made_from_a_secret_is_one --wrap 'env A=%{env.HF_TOKEN}' --wrap 'env -u hush-hush-hush'
check a_files_values_are_shown_by_name
check a_files_preload_can_be_checked
check a_message_about_a_secret_lacks_it
check a_value_that_nothing_can_receive_is_gone --env-file .env -u A
check a_value_that_nothing_can_receive_is_gone -x A=hush -x A=other
check a_value_that_nothing_can_receive_is_gone --prepend A=hush -x 'A=hush%{rank}' -u 'A*'
check a_value_that_nothing_can_receive_is_gone -x A=other -x 'A=%{host}' --ranks all -x A envprop-run -u A
check a_value_that_nothing_can_receive_is_gone --env-file .env envprop-run -u A
check a_value_that_a_placeholder_reads_stays
finish
