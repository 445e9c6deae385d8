"""Calls of Grid Engine's qsub and qrsh, with options from the command line, a file and directives."""
from common import PROBE, read, some, write

VOLATILE = r"\d+|^(SGE_BINARY_PATH|_|QRSH_PORT)=.*"
OPTIONS = ["-V", "-v OTHER", "-v NEW=1,SECOND", "-v UNSET", "-v 'NEW=a b'", "-N name", "-l h_rt=100", "-pe mpi 1", "-notify",
           "-ac a=b", "-p -5", "-bogus", "-clear", "-@ options"]
OF_QSUB = ["-S /bin/bash", "-S /bin/sh", "-t 1", "-r n", "-C '#X'", "-shell y"]


def make_call(dice, folder):
    write(folder, "options", dice.choice(["-v FILE=1\n", "-clear -V\n"]))
    if dice.random() < 0.3:
        options = " ".join(some(dice, OPTIONS + ["-noshell", "-nostdin"], 3))
        return f"qrsh {options} -now n -cwd -q all.q@n1 ./../../probe a -v B"
    lines = [f"#$ {it}\n" for it in some(dice, OPTIONS[:-1], 2)]
    write(folder, "job", PROBE.replace("\n", "\n" + "".join(lines), 1), 0o755)
    script = dice.choice(["job", "job a -v B -clear", "<job", "-b y ./job"])
    return f"qsub {' '.join(some(dice, OPTIONS + OF_QSUB, 3))} -sync y -cwd -j y -o out -q all.q@n1 {script}"


def job_output(folder, done):
    return done.stdout + read(f"{folder}/out")


def may_give_up(call, folder):
    return False
