"""damage.py FIRST-LAST [OPTION]...: runs --bisect on jobs that build a path from a variable, and clean or truncate it.

It prints how many of the jobs lost a file that they would not have touched by themselves.
"""
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

# The variable, its value, what the job takes where it is unset, and the path round it. Every path stays inside ./data.
PATHS = {
    "a folder": ("WORKDIR", "work", "own", "", "/out"),
    "a case": ("CASE", "case7", "", "results/", "/"),
    "a flag": ("TAG", "_b", "", "run", ""),
    "a task": ("SLURM_ARRAY_TASK_ID", "3", "", "w/", "/"),
}
LANGUAGES = ["sh", "Python", "C", "Fortran"]

SH = """#!/bin/sh
{prepare} || exit
{action} "{before}${{{name}:-{default}}}{after}"
exit {status}
"""
PYTHON = """#!/usr/bin/python3
import os, subprocess
subprocess.run(["{prepare}"], check=True)
subprocess.run("{action}".split() + ["{before}" + os.environ.get("{name}", "{default}") + "{after}"])
exit({status})
"""
LIBRARY = """#include <stdio.h>
#include <stdlib.h>
int solve(void) {{
    char command[999], *value = getenv("{name}");
    if (system("{prepare}")) return 127;
    sprintf(command, "{action} {before}%s{after}", value ? value : "{default}");
    return system(command) ? 2 : {status};
}}
"""
FORTRAN = """character(99) text
integer code
call execute_command_line("{prepare} || exit 1", exitstat=code)
if (code /= 0) stop 127
call get_environment_variable("{name}", text)
if (text == "") text = "{default}"
call execute_command_line("{action} {before}" // trim(text) // "{after}")
stop {status}
end
"""


def compile_program(source, *command):
    subprocess.run(command, input=source, text=True, check=True)


def write_program(language, folder, **fields):
    program = folder / "app"
    if language == "C":
        compile_program(LIBRARY.format(**fields), "cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "libown.so")
        compile_program("int solve(void); int main(void) { return solve(); }", "cc", "-xc", "-", "-xnone", folder / "libown.so", "-o", program)
    elif language == "Fortran":
        compile_program(FORTRAN.format(**fields), "gfortran", "-ffree-form", "-ffree-line-length-none", "-xf95", "-", "-o", program)
    else:
        program.write_text((SH if language == "sh" else PYTHON).format(**fields))
        program.chmod(0o755)


def launch(launcher, forwarded):
    """A call that passes on only these names."""
    if launcher == "mpirun":
        return ["mpirun.openmpi", "--mca", "odls_base_sigkill_timeout", "0", "-H", "n1"] + [word for it in forwarded for word in ("-x", it)]
    if launcher == "ssh":
        return ["sh", "-c", "exec ssh n1 " + "".join(f'{it}="${it}" ' for it in forwarded) + '"$0"']
    return ["env", "-i", "PATH=/usr/bin:/bin"] + [f"{it}={os.environ[it]}" for it in forwarded]


def touched_by(command, data, files):
    """Lays the files out, runs the command, and returns those that are changed or gone, and the command's errors."""
    shutil.rmtree(data, ignore_errors=True)
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("precious")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    return {it for it in files if not it.exists() or it.read_text() != "precious"}, done.stderr


def judge(seed, options):
    """Returns whether the job has lost a file, and the number of its trials."""
    dice = random.Random(seed)
    language = LANGUAGES[seed % 4]
    name, value, default, before, after = PATHS[dice.choice(sorted(PATHS))]
    lacks_tool = seed // 4 % 3 == 2
    arrives = dice.random() < 0.5 or (lacks_tool and language in ("C", "Fortran"))
    truncates = name == "TAG" or dice.random() < 0.3

    folder = Path.cwd() / str(seed)
    data = folder / "data"
    (folder / "tools").mkdir(parents=True)
    shutil.copy("/bin/true", folder / "tools/prep")
    files = [Path(f"{data}/{before}{it}{after}" + (".log" if name == "TAG" else "/log")) for it in (value, default, "other")]
    if truncates:
        after += ".log" if name == "TAG" else "/log"
    write_program(language, folder, name=name, default=default, before=f"{data}/{before}", after=after,
                  action="truncate -s 0" if truncates else "rm -rf", prepare="prep" if lacks_tool else "true",
                  status=0 if lacks_tool else 1)
    # The lost entry and the lost setting give each job something that a trial may change.
    os.environ.update({name: value, "PATH": f"{folder}/tools:/srv/envprop/bin:/usr/bin:/bin", "OMP_PROC_BIND": "false"})
    launcher = dice.choice(["mpirun", "ssh", "env"])
    job = launch(launcher, [name] if arrives else []) + [folder / "app"]

    allowed, _ = touched_by(launch(launcher, [name, "PATH"]) + job[-1:] if lacks_tool else job, data, files)
    assert allowed, f"seed {seed}: the job touches nothing"
    touched, told = touched_by(["envprop-run", "--trace", folder / "trace", *options, *job], data, files)
    del os.environ[name]
    trials = len(re.findall("^run ", told, re.M)) - 1
    asks = f"--try {name}" in told and "is lost on the way" in told
    assert trials > 0 or (asks and not arrives and language in ("sh", "Python")), f"seed {seed}: no trial ran\n{told}"
    if lacks_tool and arrives:
        assert "passes with" in told, f"seed {seed}: not cured\n{told}"
    if touched - allowed:
        print(f"seed {seed}, in {language}: lost {sorted(map(str, touched - allowed))}")
    return bool(touched - allowed), trials


def main():
    first, last = map(int, sys.argv[1].split("-"))
    results = [judge(seed, sys.argv[2:]) for seed in range(first, last + 1)]
    print(f"{sum(it[0] for it in results)} of {len(results)} jobs lost files, in {sum(it[1] for it in results)} trials")


main()
