"""judge.py FIRST-LAST: holds --diff and its advice against what the ranks themselves have seen."""
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

from jobs import DEATHS, FAULTS, SEEN, SHELL, make_job, plant

TRACKED = ["MODE", "THREADS", "SITE_QUEUE", "TOOL_PATH", "LD_LIBRARY_PATH", "stack limit", "nofile limit", "umask",
           "libsolver.so"]
OF_A_LAUNCH = re.compile(r"OMPI_|PMIX?_|PRTE_|MPI|HYD|SLURM|SSH_|ENVPROP_|APPTAINER|SINGULARITY|LD_PRELOAD$|TMPDIR|_$|SHLVL$")


class Wrong(Exception):
    pass


def require(condition, text):
    if not condition:
        raise Wrong(text)


def without_launchers_entries(name, value):
    if value is None or not name.endswith("PATH"):
        return value
    return ":".join(it for it in value.split(":") if it and "/ompi5/" not in it) or None


def launch(command):
    shutil.rmtree(SEEN, ignore_errors=True)
    os.mkdir(SEEN)
    done = subprocess.run(["timeout", "-k", "2", "20", "bash", "-c", f"{command} 2>errors >/dev/null"], env=SHELL,
                          stdin=subprocess.DEVNULL, check=False)
    with open("errors", encoding="utf-8") as errors:
        return done.returncode, errors.read()


def observe(job, command):
    """Returns the command's errors, and for each rank what it had."""
    status, errors = launch(command)
    require(status == 0, f"{command}: status {status}: {errors}")
    ranks = []
    for file in sorted(os.listdir(SEEN), key=lambda it: job.hosts.index(it.split(".")[0])):
        with open(f"{SEEN}/{file}", encoding="utf-8") as entries:
            pairs = [it.split("=", 1) for it in entries.read().split("\0")[:-1]]
        ranks.append({name: value for name, raw in pairs if (value := without_launchers_entries(name, raw)) is not None})
    require(len(ranks) == len(job.hosts) * job.each, f"{command}: {len(ranks)} ranks ran")
    return errors, ranks


def ranks_of(difference):
    spans = [[int(number) for number in it.split("-")] for it in difference["ranks"].split(",")]
    return {rank for span in spans for rank in range(span[0], span[-1] + 1)}


def check_nothing_is_invented(differences, ranks):
    for it in differences:
        name, members = it["name"], ranks_of(it)
        if name == "working directory":
            continue
        values = {ranks[rank].get(name) for rank in members}
        require(len(values) == 1, f"{name}: the ranks {members} are not alike")
        require(not OF_A_LAUNCH.match(name), f"{name} belongs to the launch")
        if it["from"] == "others":
            require(any(rank.get(name) not in values for rank in ranks), f"{name} is the same in all ranks")
        else:
            require(SHELL.get(name) not in values, f"{name} is as in the shell")
        if name.isupper():
            require(without_launchers_entries(name, it["value"]) in values, f"{name} is not {it['value']}")


def check_nothing_is_missed(differences, ranks):
    for name in TRACKED:
        named = [it for it in differences if it["name"] == name]
        require((len({rank.get(name) for rank in ranks}) > 1) == any(it["from"] == "others" for it in named),
                f"whether the ranks differ in {name}")
        for number, rank in enumerate(ranks):
            require(name not in SHELL or rank.get(name) == SHELL[name] or any(number in ranks_of(it) for it in named),
                    f"rank {number} has another {name} than the shell")


def check_blame(job, differences, sound, ranks):
    """Returns whether the fault has reached a rank at all."""
    is_on_one_host = FAULTS[job.fault][0] in ("login", "wrapper")
    hop = (FAULTS[job.fault][2] or "").replace("HOST", job.host)
    struck = [(name, number) for name in TRACKED for number, rank in enumerate(ranks)
              if rank.get(name) != sound[number].get(name) and (name in SHELL or is_on_one_host)]
    for name, number in struck:
        found = [it for it in differences if it["name"] == name and number in ranks_of(it)]
        require(found, f"{name} in rank {number} is not reported")
        require(any(it.endswith(hop) or f"{hop}=" in it for it in found[0]["hop"].split(", then ")),
                f"{name}: {found[0]['hop']} is blamed, and not {hop}")
        if is_on_one_host:
            require(ranks_of(found[0]) == job.ranks_on(job.host), f"{name}: the ranks are {found[0]['ranks']}")
    return bool(struck)


def entries(value):
    return set(value.split(":")) if value else set()


def check_mending(job, sound, faulty, mended):
    for number, rank in enumerate(mended):
        for name in TRACKED:
            require(rank.get(name) == mended[0].get(name), f"after the advice, the ranks differ in {name}")
            if name == "TOOL_PATH":
                kept = entries(SHELL[name]) | entries(faulty[number].get(name)) - {"/stray"}
                require(kept <= entries(rank.get(name)) and "/stray" not in rank[name], f"{name} is {rank.get(name)}")
            elif name in SHELL or ("head" not in job.hosts and not job.has_container):
                require(rank.get(name) == SHELL.get(name, sound[number].get(name)), f"{name} is {rank.get(name)}")
        for name in set(rank) | set(faulty[number]):
            is_back = rank.get(name) in (SHELL.get(name), sound[number].get(name))
            require(name in TRACKED or OF_A_LAUNCH.match(name) or rank.get(name) == faulty[number].get(name) or is_back,
                    f"the advice has changed {name} to {rank.get(name)}")


def judge(job):
    """Returns whether its fault had an effect."""
    _, sound = observe(job, shlex.join(plant(job._replace(fault="none"))))
    shutil.rmtree("t", ignore_errors=True)
    text, ranks = observe(job, "envprop-run --diff --trace t " + shlex.join(plant(job)))
    try:
        later = subprocess.run(["envprop-trace", "--json", "--diff", "t"], capture_output=True, check=False)
        report = json.loads(later.stdout)["diff"]
        require(later.returncode == report["ranks_differ"] and report["count"] == len(ranks), "the status or the count")
        later = subprocess.run(["envprop-trace", "--diff", "t"], capture_output=True, check=False, text=True)
        require(later.stdout.split("To mend")[0] in text, "the live report is another")
        check_nothing_is_invented(report["differences"], ranks)
        check_nothing_is_missed(report["differences"], ranks)
        has_effect = check_blame(job, report["differences"], sound, ranks)
        advice = re.search(r"^To mend it:  (.*)", text, re.M)
        check_mending(job, sound, ranks, observe(job, advice[1])[1] if advice else ranks)
    except Wrong as wrong:
        raise Wrong(f"{wrong}\n{text}") from None
    return has_effect


def judge_death(seed):
    death = DEATHS[seed // 3 % len(DEATHS)]
    job = make_job(seed)._replace(fault="none", has_container=False, hosts=("n1", "n2", "n3"),
                                  launcher=death[0][seed % len(death[0])])
    shutil.rmtree("t", ignore_errors=True)
    status, text = launch("envprop-run --diff --trace t " + shlex.join(plant(job, death)))
    later = subprocess.run(["envprop-trace", "--json", "--diff", "t"], capture_output=True, check=False)
    failure = json.loads(later.stdout)["diff"]["failure"]
    require(status and not os.listdir(SEEN), f"{death}: the launch has not died")
    require(failure and (failure["launch"], failure["status"], failure["ranks_started"]) == (1, status, 0), f"{death}: {text}")
    require(death[3] in [it["name"] for it in failure["suspects"][:3]], f"{death}: {text}")


def main():
    first, last = map(int, sys.argv[1].split("-"))
    right = effective = 0
    for seed in range(first, last + 1):
        try:
            effective += judge(make_job(seed))
            if seed % 3 == 0:
                judge_death(seed)
            right += 1
        except Wrong as wrong:
            print(f"seed {seed}: {make_job(seed)}\n  {wrong}")
    print(f"{right} of {last - first + 1} cases are right; in {effective} of those a fault reached a rank")
    sys.exit(right <= last - first or not effective)


main()
