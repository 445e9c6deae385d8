"""Calls of enroot start, with the container box."""
from common import some, write

VOLATILE = r"^_=.*"
OPTIONS = ["-e A=1", "-e OTHER", "--env=B=2", "--env SECOND", "-m /etc/hosts:/hosts", "--mount=/etc:/mnt", "-r", "--rw", "--ipc",
           "--rc rc", "-c conf", "--bogus"]
COMMANDS = ["probe", "/bin/probe -e 'a b'", "sh -c 'probe; exit 3'", "'probe a'", "no-such-program"]


def make_call(dice, folder):
    write(folder, "rc", 'export RC=1; exec "$@"\n')
    write(folder, "conf", "environ() { echo CONF=1; }\n")
    variables = dice.choice(["", "ENROOT_LOGIN_SHELL=n"])
    return f"{variables} enroot start {' '.join(some(dice, OPTIONS, 3))} {dice.choice(['', '--'])} box {dice.choice(COMMANDS)}"


def may_give_up(call, folder):
    return False
