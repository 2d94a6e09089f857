"""Changed files as rows of HTML, with the words that differ marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from markupsafe import Markup, escape

from lorewell.memory.changes.history import FileChange
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import reader
from lorewell_indexer.wiki.page import plain_lines
from lorewell_indexer.wiki.paths import holds_links

MAX_FILES = 50
# Comparing costs the product of the two lengths. Past this, one is shown replacing the other.
_MAX_COMPARED_LINES = 1000
_MAX_COMPARED_WORDS = 200
_MAX_CHARS = 1_000_000
_CONTEXT_LINES = 3
_WORD = re.compile(r"\w+|\s+|.")


class Row(NamedTuple):
    kind: str  # same, added, removed or gap
    text: Markup


class Diff(NamedTuple):
    file: FileChange
    verb: str
    rows: list[Row]
    note: str  # why there are no rows
    exists: bool  # as a page that the reader may open


def diffs_of(memory: Memory, files: Sequence[FileChange]) -> list[Diff]:
    diffs = []
    room = _MAX_CHARS
    pages = reader.resolver(memory)
    for file in files[:MAX_FILES]:
        before = file.before or ""
        after = file.after or ""
        rows = []
        note = ""
        if not holds_links(file.path):  # Any other file may hold keys, or not be text.
            note = "It is not a page, so its content is not shown."
        elif file.before is file.after is None:
            note = "Its text was not kept."
        elif before != after and (room := room - len(before) - len(after)) < 0:
            note = "It is too long to show here."
        elif not (rows := list(_rows(_lines(before), _lines(after)))):
            note = "Its text is the same."
        diffs.append(Diff(file, _verb(file), rows, note, pages.exact(file.path) == file.path))
    return diffs


def _verb(file: FileChange) -> str:
    if file.moved_from:
        return "moved"
    if (file.before is None) != (file.after is None):
        return "new" if file.before is None else "deleted"
    return "changed"


def _lines(text: str) -> list[str]:
    return plain_lines(text).removesuffix("\n").split("\n") if text else []


def _rows(old: list[str], new: list[str]) -> Iterator[Row]:
    blocks = list(_blocks(old, new))
    if all(is_same for is_same, *_ in blocks):
        return
    for number, (is_same, removed, added) in enumerate(blocks):
        if is_same:
            head = _CONTEXT_LINES if number else 0
            tail = _CONTEXT_LINES if number < len(blocks) - 1 else 0
            rows = [Row("same", escape(line)) for line in added]
            if (hidden := len(rows) - head - tail) > 1:
                rows[head : head + hidden] = [Row("gap", escape(f"{hidden:,} unchanged lines"))]
            yield from rows
        elif len(removed) == len(added) <= _MAX_COMPARED_WORDS:
            pairs = [_marked(*pair) for pair in zip(removed, added, strict=True)]
            yield from (Row("removed", before) for before, _ in pairs)
            yield from (Row("added", after) for _, after in pairs)
        else:
            yield from (Row("removed", escape(line)) for line in removed)
            yield from (Row("added", escape(line)) for line in added)


def _blocks(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Runs of lines: whether they are the same, and what each side has."""
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    end = next((n for n in range(shorter - start) if old[-1 - n] != new[-1 - n]), shorter - start)
    ours = old[start : len(old) - end]
    theirs = new[start : len(new) - end]
    if start:
        yield True, old[:start], new[:start]
    if max(len(ours), len(theirs)) > _MAX_COMPARED_LINES:
        yield False, ours, theirs
    else:
        for action, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes():
            yield action == "equal", ours[a:b], theirs[c:d]
    if end:
        yield True, old[-end:], new[-end:]


def _marked(before: str, after: str) -> tuple[Markup, Markup]:
    old = _WORD.findall(before)
    new = _WORD.findall(after)
    matcher = SequenceMatcher(None, old, new)
    if max(len(old), len(new)) > _MAX_COMPARED_WORDS or matcher.ratio() < 0.5:
        return escape(before), escape(after)
    sides = Markup(), Markup()
    for action, a, b, c, d in matcher.get_opcodes():
        shape = Markup("{}" if action == "equal" else "<mark>{}</mark>")
        sides = (
            sides[0] + (shape.format("".join(old[a:b])) if b > a else ""),
            sides[1] + (shape.format("".join(new[c:d])) if d > c else ""),
        )
    return sides
