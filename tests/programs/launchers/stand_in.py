"""stand_in.py NAME ARGUMENT...: starts a command here, with the variables that the real NAME would give it."""
import fnmatch
import getopt
import json
import os
import re
import string
import sys

BARE = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"]}


def start(command, env):
    """By a static program, as a daemon outside the chain would."""
    with open("record", "w", encoding="utf-8") as record:
        json.dump(env, record)
    entries = [f"{name}={value}" for name, value in env.items()]
    status = os.spawnvp(os.P_WAIT, "outside", ["outside", "-i"] + entries + command)
    sys.exit(status)


def flux(words):
    if words == ["run", "--help"]:
        sys.exit(print("  -N, --nodes=N    nodes\n      --env=RULE   a rule"))
    options, command = getopt.getopt(words[1:], "N:", ["env="])
    env = dict(os.environ)
    for rule in (value for option, value in options if option == "--env"):
        name, sign, value = rule.partition("=")
        if rule.startswith("-"):
            env = {key: env[key] for key in env if not fnmatch.fnmatchcase(key, rule[1:])}
        elif sign:
            env[name] = string.Template(value).substitute({**os.environ, **env})
        else:
            env = {**{key: os.environ[key] for key in fnmatch.filter(os.environ, name)}, **env}
    "".join(env.values()).encode()  # a job is JSON in UTF-8
    start(command, {**env, "FLUX_TASK_RANK": "1", "FLUX_JOB_ID": "f1"})


def qsub(words):
    if words == ["--version"]:
        sys.exit(print("pbs_version = 23.06.06"))
    options, (script,) = getopt.getopt(words, "v:")
    with open(script, encoding="utf-8") as file:
        lists = re.findall(r"^#PBS .*-v (\S+)", file.read(), re.M) + [value for _, value in options]
    items = [it.partition("=") for it in lists[-1].split(",")]
    env = {name: value if sign else os.environ[name] for name, sign, value in items}
    if re.search("['\"]", "".join(env.values())):
        sys.exit("qsub: cannot send environment with the job")
    start([os.path.abspath(script)], {**env, **BARE, "OMP_NUM_THREADS": "1"})


def qstat(_):
    print("Server: stand-in")


def pbsdsh(words):
    start(getopt.gnu_getopt(words, "n:")[1], {**BARE, "PBS_NODENUM": "1"})


def enroot(words):
    options, operands = getopt.getopt(words[1:], "", ["env=", "mount=", "rc="])
    items = [value.partition("=") for option, value in options if option == "--env"]
    env = {name: (value if sign else os.environ[name]).split("\n")[0].strip("'\"") for name, sign, value in items}
    start(["/bin/sh", dict(options)["--rc"]] if "--rc" in dict(options) else ["/bin/sh", "-c", 'exec "$@"', "sh"] + operands[1:],
          {**BARE, **env})


with open("arguments", "w", encoding="utf-8") as log:
    print(sys.argv, file=log)
globals()[sys.argv[1]](sys.argv[2:])
