"""Calls of PBS's qsub, with options from the command line and directives, and of pbsdsh and pbs_tmrsh in a job."""
import time

from common import PROBE, read, some, write

VOLATILE = r"(?<=COOKIE=).*|^_=.*|\d+"
OPTIONS = ["-V", "-v OTHER", "-vOTHER,SECOND", "-v NEW=1,OTHER", "-v NEW=\"'a,b'\"", "-v 'NEW=a b'", "-v TZ=UTC", "-v UNSET",
           "-N name", "-l walltime=100", "-r n", "-Vr n", "-S /bin/sh", "-C '#X'", "-f", "-Y"]
TASKS = ["pbsdsh -n 0", "pbsdsh -c 1 -s --", "pbsdsh -n0 -v --", "pbs_tmrsh n1", "pbs_tmrsh -n n1 -l hpc"]


def make_call(dice, folder):
    lines = [f"#PBS {it}\n" for it in some(dice, OPTIONS[:-3], 2)] + some(dice, ["true\n", "\n", "# comment\n"], 1)
    dice.shuffle(lines)
    body = PROBE.partition("\n")[2]
    if dice.random() < 0.3:
        body = f"/usr/lib/openpbs/bin/{dice.choice(TASKS)} $PBS_O_WORKDIR/../../probe a\n"
    write(folder, "job", "#!/bin/sh\n" + "".join(lines) + body, 0o755)
    script = dice.choice(["job", "job", "<job", "- <job", "-- $PWD/job a"])
    return f"qsub -W block=true -j oe -o out -l select=1:host=n1 {' '.join(some(dice, OPTIONS, 3))} {script}"


def job_output(folder, done):
    """It comes a little after the job's end."""
    for _ in range(100):
        if read(f"{folder}/out") or not done.stdout:
            break
        time.sleep(0.1)
    return done.stdout + read(f"{folder}/out")


def may_give_up(call, folder):
    return False
