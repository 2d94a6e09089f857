"""Reads a session's page back into turns. It is all that remains of an old or imported session."""

import re
from dataclasses import dataclass

from lorewell.memory.sessions.shell_commands import discards_changes

_HEADING = re.compile(r"^## \d\d:\d\d (.*)", re.MULTILINE)
_CODE = re.compile(r"`([^`\n]+)`")
_UNNAMED = ("Request", "Continued")


@dataclass(frozen=True)
class Turn:
    text: str
    request: str
    answer: str
    changed: list[str]
    commits: list[str]  # each a short id, if it is known, and a subject
    discards: list[str]  # the commands with which git threw changes away


def turns_of(body: str) -> list[Turn]:
    _, *parts = _HEADING.split(body)
    return [_turn(name, text) for name, text in zip(parts[::2], parts[1::2], strict=True)]


def _turn(name: str, text: str) -> Turn:
    work, _, answer = text.partition("\nAnswer:\n")

    def items(label: str) -> list[str]:
        return re.findall(rf"^- {label} (.*)", work, re.MULTILINE)

    return Turn(
        f"{name}{text}",
        _quoted(work) if name.strip() in _UNNAMED else name.strip(),
        _quoted(answer),
        [path for line in items("Changed") for path in _CODE.findall(line)],
        items("Committed"),
        [command for command in items("Ran") if discards_changes(command)],
    )


def _quoted(text: str) -> str:
    return "\n".join(line[2:] for line in text.splitlines() if line.startswith(">"))
