"""Calls of ch-run, with the image ../../box."""
from common import some, spell, write

VOLATILE = r"(?<=ch-run\[)\d+|^_=.*"
OPTIONS = ["-t", "--private-tmp", "-c /tmp", "--cd=/bin", "-b /etc:/home", "--bind=/etc:/mnt", "--set-env=A=1", "--set-env=a.env",
           "--unset-env=*", "--unset-env=[KO]*", "--unset-env=LD_*", "--env-no-expand", "--no-passwd", "-u 0", "-tg0", "--bogus"]
COMMANDS = ["/bin/probe", "/bin/probe -t 'a b'", "/bin/sh -c '/bin/probe; exit 3'", "no-such-program", ""]


def make_call(dice, folder):
    write(folder, "a.env", "A=file\n")
    options = [it if "set-env" in it else spell(dice, it) for it in some(dice, OPTIONS, 3)]
    words = [" ".join(f"'{word}'" for word in it.split()) for it in options]
    words.insert(dice.randint(0, len(words)), "../../box")
    return f"ch-run {' '.join(words)} {dice.choice(['--', '--', ''])} {dice.choice(COMMANDS)}"


def may_give_up(call, folder):
    """The image's only empty folder is taken."""
    return ":/mnt" in call
