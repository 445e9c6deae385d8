"""Calls of prun, to the DVM of ../../uri."""
from common import some

VOLATILE = r"(?<=@)\d+|^_=.*"
OPTIONS = ["-x OTHER", "-x NEW=1", "-x 'SEC*'", "-x KEPT", "-x UNSET", "--dvm-uri file:../../uri", "--map-by node", "--bind-to none",
           "--wdir /tmp", "--host n2", "--personality prte", "--bogus"]


def make_call(dice, folder):
    count = dice.choice(["-n 1", "--np 1", "-np 1"])
    return f"prun {' '.join(some(dice, OPTIONS, 4))} {count} $PWD/../../probe {dice.choice(['', 'a', '-x B'])}"


def may_give_up(call, folder):
    return False
