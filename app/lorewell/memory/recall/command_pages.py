"""Finds the pages whose `commands` match a shell command. Nothing is run."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.reading import TRUSTED_ORIGINS
from lorewell.memory.recall.recall import Recalled, live_entries
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.text import command_patterns
from lorewell.memory.text.command_patterns import Call
from lorewell_indexer.wiki.mounts import is_mounted, mount_of

_MAX_UNTRUSTED = 100  # pages of one checkout, so that no clone can make a guard come too late


def for_command(memory: Memory, command: str) -> list[Recalled]:
    """The pages that are about this command, guards first."""
    by_program = memory.wiki.derived("commands", lambda: _by_program(memory), of_notes=True)
    if not by_program or not command:
        return []
    matched = {
        page: written
        for call in command_patterns.made_by(command, by_program)
        for wanted, written, page in by_program[call.program]
        if wanted.is_made_by(call)
    }
    entries = live_entries(memory, matched)
    entries.sort(key=lambda entry: (not entry.fields.flag("guard"), is_mounted(entry.path)))
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        Recalled(Given(e, "command", f"it is about {matched[e.path]}"), bodies.get(e.path, ""))
        for e in entries
    ]


def _by_program(memory: Memory) -> dict[str, list[tuple[Call, str, str]]]:
    """Group the pages' `commands` patterns by program.

    They are read from the headers, as the index folds the letter case that tells `-d` from `-D`.
    """
    found = defaultdict(list)
    for entry in memory.lookup.entries(_with_commands(memory)):
        for written in entry.fields.each("commands"):
            for call in command_patterns.named_in(written):
                found[call.program].append((call, written, entry.path))
    return dict(found)


def _with_commands(memory: Memory) -> Iterator[str]:
    trusted = set(memory.lookup.having(["origin"], *TRUSTED_ORIGINS))
    counts = Counter[str]()
    for path in sorted({path for _, path in memory.lookup.facts("commands")}):
        counts[mount := "" if path in trusted else mount_of(path)] += 1
        if not mount or counts[mount] <= _MAX_UNTRUSTED:
            yield path
