"""Finds the checks (tests, lint, builds) that still fail, however each run was spelled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lorewell.memory.sessions import shell_commands
from lorewell.memory.sessions.session_store import Event, Kind
from lorewell.memory.text import shell

# What a check does, by a word of its command.
_JOBS = {
    "test": re.compile(r"\b(?:\w*tests?|r?spec|jest|mocha|e2e|phpunit)\b"),
    "lint": re.compile(r"\b(?:\w*lint|ruff|clippy|vet|rubocop|flake8|biome)\b"),
    "types": re.compile(r"\b(?:type-?check|tsc|mypy|pyright)\b"),
    "format": re.compile(r"\b(?:\w*fmt|format|prettier|black)\b"),
    "build": re.compile(r"\b(?:build|compile)\b"),
}
# These ask or arrange, and check nothing.
_NO_CHECKS = frozenset(
    ("which", "type", "test", "stat", "file", "curl", "ps", "lsof", "kill", "pkill", "sleep")
) | {"mkdir", "rm", "mv", "cp", "pwd", "read", "tr", "source", "xargs", "command"}
_LOOKUPS = shell_commands.QUOTERS | {"git"}
_NAMING_WORDS = 4


@dataclass(frozen=True)
class Check:
    job: str
    targets: frozenset[str]  # the files or packages that it is limited to

    def covers(self, other: "Check") -> bool:
        return self.job == other.job and (not self.targets or self.targets >= other.targets > set())


@dataclass(frozen=True)
class Red:
    failure: Event
    is_rerun: bool  # it was started again in the background, and has not reported


def checks_in(command: str) -> list[Check]:
    found = []
    for step in shell.steps(command):
        words = step.runs
        # An unknown wrapper may stand before a look-up.
        is_lookup = shell_commands.is_filter(step)
        is_lookup |= step.program in _NO_CHECKS or not _LOOKUPS.isdisjoint(words[:2])
        if words and not (is_lookup or step.reads_pipe or step.is_nested):
            found.append(_check(words))
    return found


def still_red(events: Sequence[Event]) -> list[Red]:
    """The last failure of each check that has not passed since, oldest first."""
    red: dict[Check, Red] = {}
    for event in with_outcomes(events):
        if not (event.kind == "failure" or (red and event.kind in ("command", "started"))):
            continue
        checks = checks_in(event.text)
        for covered in [old for old in red if any(new.covers(old) for new in checks)]:
            earlier = red.pop(covered)
            if event.kind == "started":
                red[covered] = Red(earlier.failure, is_rerun=True)
        if event.kind == "failure":
            red |= dict.fromkeys(checks, Red(event, is_rerun=False))
    return list(dict.fromkeys(red.values()))


def with_outcomes(events: Sequence[Event]) -> list[Event]:
    """The events, with each background command's result as that command's own."""
    started = {event.detail: event.text for event in events if event.kind == "started"}
    found = []
    for event in events:
        if event.kind != "outcome":
            found.append(event)
        elif command := started.get(event.detail):
            kind: Kind = "failure" if event.text else "command"
            found.append(replace(event, kind=kind, text=command, detail=event.text))
    return found


def _check(words: list[str]) -> Check:
    operands = [word for word in words[1:] if not word.startswith("-")]
    paths = frozenset(word for word in operands if re.search(r"/\w|\w\.\w", word))
    naming = [shell.program_of(words[0]), *(word for word in operands if word not in paths)]
    name = " ".join(naming[:_NAMING_WORDS])
    jobs = (job for job, pattern in _JOBS.items() if pattern.search(name))
    return Check(next(jobs, name), paths)
