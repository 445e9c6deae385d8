"""Calls of apptainer, with the image ../../box."""
from common import some, write

VOLATILE = r"(?<=_BIND=).*"
OPTIONS = ["-e", "--cleanenv", "--cleanenv=false", "--no-eval", "--compat", "-c", "-C", "-ec", "--env A=1", "--env=A=1,B=2",
           "--env-file a.env", "--env-file=a.env,b.env", "--env LD_LIBRARY_PATH=/x", "-B /etc/hosts", "-B/etc/hosts",
           "--bind=/etc/hosts", "--no-home", "--no-umask", "--ipc", "--hostname box", "--dns 127.0.0.1", "--no-init",
           "--writable=false", "--writable-tmpfs", "--app=", "--scratch /scratch", "-u", "--bogus"]
VARIABLES = ["APPTAINER_CLEANENV=1", "APPTAINER_NO_EVAL=1", "APPTAINER_ENV_FILE=a.env", "APPTAINER_WRITABLE=0",
             "APPTAINERENV_A=mine", "APPTAINER_BIND=/etc/hosts", "APPTAINER_CONTAIN=1", "APPTAINERENV_PREPEND_PATH=/a"]


def make_call(dice, folder):
    write(folder, "a.env", "A=file\n")
    write(folder, "b.env", "export B='x y'\n")
    action, command = dice.choice([("exec", "probe"), ("exec", "/bin/probe -e 'a b'"), ("exec", "sh -c 'probe; exit 3'"),
                                   ("run", "a --env"), ("run", ""), ("exec", "no-such-program")])
    options = some(dice, OPTIONS + (["--runscript-timeout 5m"] if action == "run" else []), 3)
    program = dice.choice(["apptainer", "apptainer", "singularity"])
    return (f"{' '.join(some(dice, VARIABLES, 2))} {program} {dice.choice(['-s', '-q', '--silent'])} {action} "
            f"--no-mount home,cwd --cwd / {' '.join(options)} ../../box {command}")


def may_give_up(call, folder):
    return False
