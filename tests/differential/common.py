"""What the generators share."""
import os

# Only one task prints, so that lines do not mix.
PROBE = "#!/bin/sh\n[ ${SLURM_PROCID:-0} = 0 ] || exit 0\necho probe ran\nprintf '[%s]\\n' \"$@\"\n/usr/bin/env\n"


def write(folder, name, text, mode=0o644):
    with open(f"{folder}/{name}", "w", encoding="utf-8") as file:
        file.write(text)
    os.chmod(f"{folder}/{name}", mode)


def some(dice, choices, most):
    return dice.sample(choices, dice.randint(0, most))


def spell(dice, option):
    """A long option as people type it: perhaps abbreviated, its value after a blank or "="."""
    if not option.startswith("--"):
        return option
    name, sign, value = option.partition("=")
    if dice.random() < 0.25:
        name = name[:dice.randint(min(6, len(name)), len(name))]
    return name + (dice.choice("= ") if sign and value else sign) + value


def read(path):
    if not os.path.exists(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
