"""Calls of condor_submit."""
import glob
import subprocess
import time

from common import PROBE, read, some, write

VOLATILE = r"\d+|(?<=_CONDOR_ANCESTOR).*|(?<=_CONDOR_)(?:INHERIT|PRIVATE_INHERIT).*"
STATEMENTS = ["getenv = true", "getenv = false", "getenv = OTHER", "getenv = OTH*, SECOND", "get_env = OTHER", "GetEnv = !OTHER",
              "getenv = !LD_*, !KEPT", "names = OTHER\ngetenv = $(names)", 'environment = "A=1 B=\'x y\'"', "environment = A=1;B=2",
              'env = "A=$(Process)"', 'environment = "LD_PRELOAD=libm.so.6"', 'lib = libm.so.6\nenvironment = "LD_PRELOAD=$(lib)"',
              'environment = "A=$ENV(OTHER)"', 'MY.Environment = "A=1"', "include : more.sub", "# getenv = true",
              "if true\ngetenv = OTHER\nendif", "getenv = \\\n OTHER", "should_transfer_files = YES", "bad line"]
OPTIONS = ["-terse", "-batch-name name", "-b name", "-a getenv=SECOND", "-append 'environment=\"C=3\"'", "-disable", "-unused",
           "-maxjobs 9", "-single-cluster", "getenv=OTHER", "-allow-crlf-script", "-bogus"]


def make_call(dice, folder):
    write(folder, "probe", PROBE, 0o755)
    write(folder, "more.sub", "getenv = SECOND\n")
    lines = ["executable = probe", "output = out.$(Process)", "error = err.$(Process)", 'requirements = Machine == "n1"',
             "should_transfer_files = NO"] + some(dice, STATEMENTS, 2)
    way = dice.choice(["job.sub", "job.sub", "-file job.sub", "<job.sub", "<(cat job.sub)", "job.sub -queue 1"])
    write(folder, "job.sub", "\n".join(lines + ([] if "-queue" in way else [dice.choice(["queue", "queue", "queue 2"])])) + "\n")
    words = some(dice, OPTIONS, 2)
    words.insert(dice.randint(0, len(words)) if "-queue" not in way or "getenv=OTHER" not in words else len(words), way)
    return "condor_submit " + " ".join(words)


def job_output(folder, done):
    for _ in range(2400):
        if not subprocess.run(["condor_q", "-af", "ClusterId"], capture_output=True, check=True).stdout:
            break
        time.sleep(0.5)
    return done.stdout + "".join(read(it) for it in glob.glob(f"{folder}/out.*") + glob.glob(f"{folder}/err.*"))


def may_give_up(call, folder):
    """A statement about the environment changes whether getenv takes SECOND, which holds a ";"."""
    text = read(f"{folder}/job.sub")
    return "MY.Environment" in text or "!LD_*" in text or ("LD_PRELOAD" in text and ("SECOND" in text + call or "more.sub" in text))
