"""compare.py PROGRAMS FIRST-LAST: runs the case of each seed here, and compares it with the model."""
import os
import random
import resource
import shlex
import subprocess
import sys

from model import FIRST_LIMIT, HOST, LOGIN_LIMIT, NAMES, Launch, Rule

SCRIPTS = {
    "s1": 'exec "$@"',
    "s2": 'exec "$@"',
    "tool": 'echo "wrapped $1"; shift; exec "$@"',
    "claim": 'export $1; shift; exec "$@"',
    "mpiexec": 'for i in 0 1; do PMI_RANK=$i PMI_SIZE=2 MPI_LOCALRANKID=$((1 - i)) "$@"; done',
    "torchrun": 'for i in 0 1; do TORCHELASTIC_RUN_ID=x RANK=$i WORLD_SIZE=2 LOCAL_RANK=0 "$@"; done',
    "rsh": f'case $1 in -*) exit 1 ;; esac; shift; ulimit -Sn {LOGIN_LIMIT}; '
           'exec /usr/bin/env -i HOME="$PWD" B=login L=login /bin/sh -c "$*"',
    ".bash_profile": "export AB=profile L=profile",
}
RANKS = {"mpiexec": [(0, 1), (1, 0)], "torchrun": [(0, 0), (1, 0)]}
CLAIM = "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_LOCAL_RANK=0"


def make_rule(dice, number, selectors):
    kind = dice.choice(["keep", "keep", "set", "set", "default", "prepend", "append", "unset", "preload", "wrap",
                        "limit", "all" if not selectors else "limit"])
    value = f"v{number}" + dice.choice(["", "", "", "r%{rank}", "l%{local_rank}", "h%{host}"])
    if kind in ("keep", "unset"):
        return Rule(kind, dice.choice(NAMES + ["A*", "?B"]), "", selectors)
    if kind in ("all", "limit"):
        return Rule(kind, "*", "") if kind == "all" else Rule(kind, "", str(100 + number), selectors)
    if kind in ("prepend", "append"):
        return Rule(kind, "L", value, selectors)
    if kind in ("set", "default"):
        return Rule(kind, dice.choice(NAMES), value, selectors)
    return Rule(kind, "", f"v{number}" if kind == "wrap" else "", selectors)


def make_rules(dice):
    choices = {"ranks": ["all", "all", "0", "1"], "local-ranks": ["0", "1"], "program": ["show", "s1", "s[12]"],
               "on": [HOST, HOST, "elsewhere"], "linked": ["libtinfo*"]}
    rules, selectors = [], ()
    for number in range(dice.randint(1, 6)):
        if dice.random() < 0.35:
            options = dice.sample(sorted(choices), dice.choice([1, 1, 2]))
            selectors = tuple((option, dice.choice(choices[option])) for option in options)
        rule = make_rule(dice, number, selectors)
        if rule.kind != "preload" or all(it.kind != "preload" for it in rules):
            rules.append(rule)
    return rules


def make_steps(dice):
    """Each is (program, action, detail)."""
    steps = []
    for _ in range(dice.randint(1, 7)):
        script, name = (dice.choice(["s1", "s2"]), "pass", None), dice.choice(NAMES)
        launcher = dice.choice(sorted(RANKS))
        launch = [(launcher, "launch", RANKS[launcher])]
        more = dice.choice([
            [script], launch, launch, launch,
            [("env", "clear", None)], [("env", "drop", name)], [("env", "assign", (name, "job"))],
            [("claim", "claim", None), script],
            [("rsh", "hop", {"B": "login", "L": "login"}), script],
            [("outside", "lose", name), script],
            [("bash", "login", {"AB": "profile", "L": "profile"}), script],
        ])
        if more != launch or sum(it[1] == "launch" for it in steps) < 2:
            steps += more
    return steps + [("show", "show", None)]


def spell_rules(rules):
    words, selectors = [], ()
    for rule in rules:
        if rule.selectors != selectors:
            selectors = rule.selectors
            words += [f"--{option}={value}" for option, value in selectors]
        text = {"preload": "./libmark.so", "wrap": f"./tool {rule.value}", "keep": rule.name, "unset": rule.name,
                "limit": f"nofile={rule.value}"}
        words += ["--all"] if rule.kind == "all" else [f"--{rule.kind}", text.get(rule.kind, f"{rule.name}={rule.value}")]
    return words


def spell_steps(steps, programs):
    words = []
    for program, action, detail in reversed(steps):
        path = {"env": "/usr/bin", "bash": "/bin", "show": programs, "outside": programs}.get(program, ".") + "/" + program
        if action == "hop":
            words = ["n1", "exec " + shlex.join(words)]
        elif action == "login":
            words = ["-lc", "exec " + shlex.join(words)]
        elif action == "assign":
            words = ["=".join(detail)] + words
        else:
            words = {"show": NAMES + ["@mark", "@files"], "clear": ["-i"], "drop": ["-u", detail], "lose": [f"-{detail}"],
                     "claim": [CLAIM]}.get(action, []) + words
        words = [path] + words
    return words


def try_seed(seed, programs):
    """Returns whether the three agree, and the model's verdict."""
    dice = random.Random(seed)
    rules, steps = make_rules(dice), make_steps(dice)
    env = {name: "shell" for name in NAMES if dice.random() < 0.8}
    model = Launch(rules, env, steps)
    call = ["envprop-run", "--hosts", "n1", "--trace", f"t{seed}", "-x", "HOME"]
    call += spell_rules(rules) + spell_steps(steps, programs)
    job = subprocess.run(call, env={**env, "PATH": os.environ["PATH"], "HOME": os.getcwd()},
                         capture_output=True, text=True, check=False)
    check = subprocess.run(["envprop-trace", "--check", f"t{seed}"], capture_output=True, text=True, check=False)
    agrees = (job.returncode, job.stdout.splitlines(), check.returncode) == (0, model.lines, int(not model.passes))
    if not agrees:
        print(f"seed {seed}: {env} {shlex.join(call)}\n model: {model.lines}, passes: {model.passes}")
        print(f" real:  {job.stdout.splitlines()}, status {job.returncode}\n{job.stderr}{check.stdout}")
    return agrees, model.passes


def main():
    for name, text in SCRIPTS.items():
        with open(name, "w", encoding="ascii") as script:
            script.write(f"#!/bin/sh\n{text}\n")
        os.chmod(name, 0o755)
    resource.setrlimit(resource.RLIMIT_NOFILE, (FIRST_LIMIT, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    first, last = map(int, sys.argv[2].split("-"))
    results = [try_seed(seed, sys.argv[1]) for seed in range(first, last + 1)]
    faults, passes = sum(not it[0] for it in results), sum(it[1] for it in results)
    print(f"{faults} of {len(results)} cases disagree; --check should pass in {passes}")
    sys.exit(faults > 0)


main()
