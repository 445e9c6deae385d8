"""Calls of ssh. They name only the test hosts."""
from common import PROBE, some, write

VOLATILE = r"(?<=SSH_CLIENT=).*|(?<=SSH_CONNECTION=).*|(?<=pts/)\d+"
OPTIONS = ["-x", "-q", "-n", "-T", "-tt", "-4", "-a", "-C", "-xq", "-nT", "-p22", "-p 22", "-l hpc", "-e none", "-J n2",
           "-oBatchMode=yes", "-o 'ConnectTimeout 9'", "-oStdinNull=yes", "-oRequestTTY=force", "-oRequestTTY=no",
           "-F config", "-oControlMaster=auto", "-oSendEnv=OTHER", "-oUser=hpc", "-f", "-p 1", "-z", "-V"]
COMMANDS = ["PROBE", "PROBE a 'b c' -p", "'PROBE; exit 3'", "'cd / && PROBE \"$HOME\"'", "'(PROBE) 2>&1'", "'PROBE; cat'",
            "'PROBE; nothing-here'", "'exec PROBE'", "'PROBE # comment'", "'\nPROBE\n'", "env -u OTHER PROBE", "sh -c PROBE",
            "'PROBE | sort'", "'scp -q /dev/null /dev/null 2>/dev/null; PROBE'", "'echo $? $#; PROBE'"]


def make_call(dice, folder):
    write(folder, "probe", PROBE, 0o755)
    write(folder, "config", "Host n1\n" + dice.choice(["Compression yes", "RequestTTY force", "StdinNull yes", "User hpc"]) + "\n")
    options, command = some(dice, OPTIONS, 3), dice.choice(COMMANDS).replace("PROBE", "'$PWD'/probe")
    if not command.startswith("'") or command.startswith("'$PWD"):
        command = command.replace("'$PWD'", "$PWD")
    cut = dice.randint(0, len(options))
    host = dice.choice(["n1", "n1", "n2", "hpc@n1", "ssh://n1:22", "n1.elsewhere.test", "guest@n2"])
    words = options[:cut] + [host] + options[cut:] + some(dice, ["--"], 1) + [command]
    # A terminal echoes its input whenever that comes, and never ends it.
    has_terminal = "-tt" in options or "force" in " ".join(options) or "-F config" in options
    source = "" if has_terminal else dice.choice(["", "echo input |", "seq 20000 |"])
    return f"{source} ssh {' '.join(words).replace('; cat', '' if has_terminal else '; cat')}"


def may_give_up(call, folder):
    """These logins are not the job's."""
    return any(it in call for it in ("elsewhere", "guest", "-J"))
