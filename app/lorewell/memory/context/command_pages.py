"""Finds the pages whose `commands` match a shell command. Nothing is run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lorewell.memory.context.recall import Recalled, live_entries
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team.reading import TRUSTED_ORIGINS
from lorewell.memory.sessions.injection_log import Given
from lorewell_indexer.wiki.mounts import is_mounted, mount_of

_READ_CHARS = 20_000
_MAX_UNTRUSTED = 100  # pages of one checkout, so that no clone can make a guard come too late
_HERE_DOCUMENT = re.compile(
    r"""<<-?\s*['"]?(\w+)['"]?(.*)\n(?s:.*?)(?:^\s*\1\s*$|\Z)""", re.MULTILINE
)
# A comment, a separator, or a word with any quoted stretches in it.
_TOKEN = re.compile(
    r"""(?<!\S)#.*|(?P<end>[;|&\n()`]|\$\()"""
    r"""|(?P<word>(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;|&()`])+)"""
)


def for_command(memory: Memory, command: str) -> list[Recalled]:
    """The pages that are about this command, guards first."""
    by_program = memory.wiki.derived("commands", lambda: _by_program(memory), of_notes=True)
    if not by_program or not command:
        return []
    matched = {
        page: " ".join(wanted)
        for words in _steps(command)
        for at, word in enumerate(words)
        for wanted, page in by_program.get(_program(word), ())
        if _follow(wanted[1:], words[at + 1 :])
    }
    entries = live_entries(memory, matched)
    entries.sort(key=lambda entry: (not entry.fields.flag("guard"), is_mounted(entry.path)))
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        Recalled(Given(e, "command", f"it is about {matched[e.path]}"), bodies.get(e.path, ""))
        for e in entries
    ]


def _by_program(memory: Memory) -> dict[str, list[tuple[list[str], str]]]:
    """The index folds letter case, which tells `-d` from `-D`, so the headers are read."""
    found = defaultdict(list)
    for entry in memory.lookup.entries(_with_commands(memory)):
        for words in (
            words for written in entry.fields.each("commands") for words in _steps(written)
        ):
            found[_program(words[0])].append((words, entry.path))
    return found


def _with_commands(memory: Memory) -> Iterator[str]:
    trusted, counts = set(memory.lookup.having(["origin"], *TRUSTED_ORIGINS)), Counter[str]()
    for path in sorted({path for _, path in memory.lookup.facts("commands")}):
        counts[mount := "" if path in trusted else mount_of(path)] += 1
        if not mount or counts[mount] <= _MAX_UNTRUSTED:
            yield path


def _steps(command: str) -> Iterator[list[str]]:
    """The words of each simple command. A quoted argument is one word, and keeps its quotes."""
    text = _HERE_DOCUMENT.sub(r"\2", command[:_READ_CHARS].replace("\\\n", " "))
    words: list[str] = []
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["end"] and words:
            yield words
            words = []


def _program(word: str) -> str:
    return word if word[0] in "\"'" else word.rpartition("/")[2]


def _follow(wanted: Sequence[str], words: Sequence[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in wanted)
