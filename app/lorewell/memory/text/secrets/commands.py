"""Finds passwords behind the short flags that only their program gives a meaning: `mysql -pX`."""

from collections.abc import Iterator
from functools import cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules
from lorewell.memory.text.secrets.values import Look, secret_at

# To the end of one command, through quotes and continued lines.
_ARGUMENTS = (
    r"""(?>(?:\\\r?\n|"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\n|;&`]|[|;&](?![\s&|])){0,400})"""
)


def in_commands(text: str, lowered: str) -> Iterator[Secret]:
    for program, leads in _leads().items():
        at = 0
        while (start := text.find(program, at)) >= 0:
            at = start + len(program) - 1
            if _is_run(text, start) and (rest := compiled(_ARGUMENTS).match(text, at)):
                yield from _passwords(text, at, rest[0], leads)


def _is_run(text: str, start: int) -> bool:
    """Whether a program's name here is a command, and not the end of a word or a folder's name."""
    before = text[max(0, start - 4) : start]
    return not before or before[-1] in " \n\t\"'`(;|&=" or before.endswith(("bin/", "./"))


def _passwords(text: str, at: int, arguments: str, leads: list[str]) -> Iterator[Secret]:
    for lead in leads:
        for found in compiled(lead).finditer(arguments):
            start = at + found.end()
            if text.startswith("-", start):
                continue
            if secret := secret_at(text, start, Look.WORDS, Look.WORDS):
                yield secret


@cache
def _leads() -> dict[str, list[str]]:
    """The patterns that come before a password, by program name with its trailing space."""
    leads: dict[str, list[str]] = {}
    for command in rules()["commands"]:
        for program in command["programs"].split():
            leads.setdefault(f"{program} ", []).append(command["lead"])
    return leads
