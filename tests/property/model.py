"""What the manual says a plan does along a chain. It shares no code with envprop."""
import copy
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from socket import gethostname

NAMES = ["A", "AB", "B", "L"]
HOST = gethostname().split(".")[0]


@dataclass(frozen=True)
class Rule:
    kind: str  # the option's name
    name: str = ""
    value: str = ""
    selectors: tuple = ()  # of (option, value)

    @property
    def needs_rank(self):
        selectors = [option for option, _ in self.selectors]
        wraps_ranks = self.kind == "wrap" and "program" not in selectors
        return wraps_ranks or "rank}" in self.value or any(it != "program" for it in selectors)

    @property
    def scope(self):
        if any(option == "program" for option, _ in self.selectors):
            return "program"
        return "rank" if self.needs_rank else "host" if "%{" in self.value else "job"

    def selects(self, program, rank):
        if self.needs_rank and rank is None:
            return False
        for option, value in self.selectors:
            if option == "program" and not fnmatchcase(program, value):
                return False
            if option != "program" and value not in ("all", str(rank[option == "local-ranks"])):
                return False
        return True


@dataclass
class Process:
    rules: list
    env: dict
    role: str = "job"
    rank: tuple = None  # its number and its local number
    applied: dict = field(default_factory=dict)  # a rule's index to its filled-in value
    changes: list = field(default_factory=list)  # (index, value before, value after)
    aside: dict = field(default_factory=dict)

    def rules_about(self, name):
        return [(i, self.rules[i]) for i in sorted(self.applied) if fnmatchcase(name, self.rules[i].name)]

    def keeps(self, name):
        kinds = [rule.kind for _, rule in self.rules_about(name) if rule.kind not in ("prepend", "append")]
        return bool(kinds) and kinds[-1] != "unset"

    def holding(self):
        """The applied rules that no later one has overridden."""
        return {
            i for i in self.applied
            if not any(j > i and (it.kind == "unset" or (it.kind == "set" and it.scope != "job"))
                       for j, it in self.rules_about(self.rules[i].name))
        }

    def has_preload(self):
        return any(self.rules[i].kind == "preload" for i in self.applied)

    def entries(self, name):
        return self.env[name].split(":") if name in self.env else []

    def put_entry(self, rule, entry):
        others = [it for it in self.entries(rule.name) if it != entry]
        self.env[rule.name] = ":".join([entry] + others if rule.kind == "prepend" else others + [entry])

    def put(self, name, value):
        self.env.pop(name, None)
        if value:
            self.env[name] = value

    def undo(self, ends):
        ended = [i for i in self.applied if ends(self.rules[i])]
        for i, before, after in reversed(self.changes):
            rule = self.rules[i]
            if i in ended and rule.kind in ("prepend", "append"):
                self.put(rule.name, ":".join(it for it in self.entries(rule.name) if it != after))
            elif i in ended and (self.env.get(rule.name) == after or rule.scope == "host"):
                self.put(rule.name, before)
        self.changes = [it for it in self.changes if it[0] not in ended]
        self.applied = {i: value for i, value in self.applied.items() if i not in ended}

    def change(self, index, value, names, touched):
        rule = self.rules[index]
        for name in (it for it in names if fnmatchcase(it, rule.name)):
            before = self.env.get(name)
            if rule.kind == "unset":
                self.put(name, None)
            elif rule.kind == "keep":
                if rule.scope == "job" or before or name in touched or name not in self.aside:
                    continue
                self.put(name, self.aside[name])
            elif rule.kind in ("prepend", "append"):
                if value not in self.entries(name):
                    self.changes.append((index, None, value))
                self.put_entry(rule, value)
            elif rule.kind == "set" or not before:
                self.changes.append((index, before, value))
                self.put(name, value)
            else:
                continue
            touched.add(name)

    def enforce(self, index, is_below_rank):
        rule, value = self.rules[index], self.applied[index]
        if rule.kind in ("prepend", "append") and self.entries(rule.name).count(value) != 1:
            self.put_entry(rule, value)
        if rule.scope == "job" and rule.kind in ("set", "default"):
            if rule.name not in self.env or (rule.kind == "set" and not is_below_rank):
                self.put(rule.name, value)


class Launch:
    """Follows the steps. `lines` is what the job prints; `passes` is the verdict of --check."""

    def __init__(self, rules, env, steps):
        self.rules, self.first_env = rules, {}
        self.lines, self.matched, self.has_rank, self.has_loss = [], set(), False, False
        command = Process(rules, dict(env))
        command.overridden = set()
        self.follow(command, steps, is_command=True)
        are_matched = all(i in self.matched for i, rule in enumerate(rules) if rule.scope != "job")
        self.passes = self.has_rank and are_matched and not self.has_loss

    def start(self, it, program, rank=None, is_command=False, has_crossed=False):
        if program in ("mpiexec", "torchrun"):
            it.role, it.rank, rank = "launcher", None, None
        elif rank:
            it.role, it.rank, it.overridden, self.has_rank = "rank", rank, set(), True
        it.undo(lambda rule: (rule.needs_rank and (rank or not it.rank))
                or (rule.scope == "host" and rank)
                or (rule.scope == "program" and rule.kind != "wrap" and rule.selects(program, it.rank)))

        begins = {"job": is_command, "host": is_command or rank or has_crossed, "rank": rank, "program": True}
        holding, touched = it.holding(), set()
        for i, rule in enumerate(self.rules):
            if i not in it.applied and begins[rule.scope] and rule.selects(program, it.rank):
                value = rule.value.replace("%{host}", HOST)
                if it.rank:
                    value = value.replace("%{rank}", str(it.rank[0])).replace("%{local_rank}", str(it.rank[1]))
                it.applied[i] = value
                self.matched.add(i)
                if rule.kind == "wrap":
                    self.lines.append(f"wrapped {value}")
                it.change(i, value, NAMES, touched)
            elif rule.scope == "job":
                it.change(i, rule.value, set(touched), touched)
            if i in holding:
                it.enforce(i, is_below_rank=it.rank and not rank)
                it.overridden -= touched
        if is_command:
            it.aside = self.first_env = dict(it.env)

    def cross(self, it, login):
        if not it.rank:
            it.undo(lambda rule: rule.scope == "host")
        it.env = {**login, **{name: value for name, value in it.env.items() if it.keeps(name)}}
        for i in sorted(it.holding()):
            if self.rules[i].kind in ("prepend", "append") and not it.keeps(self.rules[i].name):
                it.put_entry(self.rules[i], it.applied[i])

    def judge(self, it):
        for name in NAMES:
            is_named = any(rule.name == name and rule.kind in ("keep", "set", "default")
                           and not any(j > i and later.kind == "unset" for j, later in it.rules_about(name))
                           for i, rule in it.rules_about(name))
            if it.keeps(name) and name not in it.env and (is_named or name in self.first_env):
                                self.has_loss = True
        for rule in (self.rules[i] for i in it.holding()):
            if rule.kind == "set" and rule.scope in ("host", "rank") and rule.name in it.overridden:
                self.has_loss = True

    def follow(self, it, steps, **how):
        (program, action, detail), rest = steps[0], steps[1:]
        self.start(it, program, **how)
        if action == "show":
            values = [it.env.get(name, "-") for name in NAMES]
            self.lines.append(" ".join(values + ["marked" if it.has_preload() else "-"]))
            if it.rank:
                self.judge(it)
            return

        for rank in detail if action == "launch" else [None]:
            child = copy.deepcopy(it)
            if action == "hop":
                self.cross(child, detail)
            elif action == "clear":
                child.env = {name: value for name, value in it.env.items() if it.keeps(name)}
            elif action == "lose" or (action == "drop" and not it.keeps(detail)):
                child.put(detail, None)
            elif action == "assign":
                child.put(*detail)
                child.overridden |= {detail[0]} if it.rank else set()
            elif action == "claim" and not it.rank:
                rank = (0, 0)
            self.follow(child, rest, rank=rank, has_crossed=action == "hop")
