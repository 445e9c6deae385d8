"""Calls of flux run, submit, batch and exec."""
from common import PROBE, read, some, spell, write

VOLATILE = r"^(FLUX_(JOB_ID|JOB_ID_PATH|JOB_TMPDIR|KVS_NAMESPACE|URI|TERMINUS_SESSION|ENCLOSING_ID)|PMI_FD|\w+_backing_directory|_)=.*|^ƒ\w+|^f\w{6,}$|\d+\.\d+s"
RULES = ["--env=-*", "--env=-KEPT", "--env=-O*", "--env=OTHER", "--env=NEW=1", "--env=NEW=$OTHER", "--env-remove=ENVPROP*",
         "--env-remove=/^[KLO]/", "--env-file=rules", "--env=^rules"]
OPTIONS = ["-u", "-t 5", "-t5", "--time-limit=5", "--job-name=--env", "-o cpu-affinity=off", "--urgency=16", "-c 1", "--bogus"]


def make_call(dice, folder):
    write(folder, "rules", "-*\nFILE=1\n")
    chosen = [spell(dice, it) for it in some(dice, RULES, 3) + some(dice, OPTIONS, 2)]
    dice.shuffle(chosen)
    options = " ".join(f"'{word}'" for it in chosen for word in it.split())
    command = f"{dice.choice(['', '--'])} ../../probe {dice.choice(['', 'a', '--env=-PATH'])}"
    write(folder, "job", PROBE.replace("\n", f"\n# flux: {dice.choice(RULES[:6])}\n", 1), 0o755)
    return dice.choice([f"flux run -n 1 {options} {command}"] * 3 + [
        f"id=$(flux submit {options} {command}) && flux job attach $id",
        f"id=$(flux batch -n 1 --output=out {options} job a) && flux job status $id",
        f"flux exec -r 1 {dice.choice(['', '-n', '-d /tmp'])} $PWD/../../probe a"])


def job_output(folder, done):
    return done.stdout + read(f"{folder}/out")


def may_give_up(call, folder):
    return False
