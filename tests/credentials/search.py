"""search.py FIRST-LAST COMMAND...: runs COMMAND with those seeds' credentials under bland names. It is to print all
that envprop has shown or stored, and leave what the job got, as env -0 prints it, in ./got."""
import os
import subprocess
import sys
import urllib.parse

from forms import make_up

first, last = map(int, sys.argv[1].split("-"))
made = [(form, *pair) for seed in range(first, last + 1) for form, pair in make_up(seed).items()]
env = {f"SETTING_{i}": value for i, (_, value, _) in enumerate(made)}
shown = subprocess.run(sys.argv[2:], env={**os.environ, **env}, stdout=subprocess.PIPE, check=True).stdout
shown = shown.decode("latin-1") + urllib.parse.unquote(shown, "latin-1")
with open("got", encoding="utf-8") as file:
    got = file.read().split("\0")
leaked = [f"{form}: {value!r}" for form, value, part in made if part in shown]
lost = [name for name, value in env.items() if f"{name}={value}" not in got]
print(*leaked, f"{len(leaked)} of {len(made)} credentials in {len(make_up(0))} forms show; {len(lost)} are lost", sep="\n")
sys.exit(bool(leaked or lost))
