"""Scores what ties a record to the current work besides words: files, identifiers and branch."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall.changed_files import FEW
from lorewell.memory.recall.focus import PART_CHARS, Focus
from lorewell.memory.recall.records import Source
from lorewell.memory.recall.relevance import Judged
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.page import Entry

_BY_FILES = 12  # records
_SPOKEN_OF = 0.8  # To speak of the code in a file is nearly to have changed it.
Busy = Callable[[str], bool]  # whether a file has a long history, in sessions or in commits
_LIST_ITEM = re.compile(r"^- .*", re.MULTILINE)
_TRUNKS = ("", "main", "master", "develop", "trunk")


class Ties:
    def __init__(self, memory: Memory, source: Source, focus: Focus, busy: Busy) -> None:
        self._source = source
        self._defined = focus.defined
        named = source.files.named_in(focus.text)
        is_short = len(focus.text) <= PART_CHARS  # A long request names files in passing.
        in_view = focus.just_read | named if is_short else focus.just_read
        self._owners = source.files.owners(file for file in in_view if not busy(file))
        self._likeness = source.files.likeness(focus.read | named) | dict.fromkeys(self._owners, 1)
        self._shared = source.files.shared(focus.read | named)
        self._branch = {entry.path for entry in on_branch(memory, source)}
        wholes = {name: _whole(name) for name in focus.identifiers | focus.defined}
        counts = source.index.frequencies({*wholes.values()}) if wholes else {}
        self._holders = {name: counts[whole] for name, whole in wholes.items() if counts[whole]}

    def paths(self) -> set[str]:
        """The records with the closest ties."""
        by_files = sorted(self._likeness, key=lambda path: (-self._likeness[path], path))
        return {*by_files[:_BY_FILES], *self._branch, *self._naming()}

    def added_to(self, judged: Judged) -> Judged:
        path = judged.hit.entry.path
        names = _spoken_of(judged, self._holders)
        defined = self._defined.intersection(names)
        spoken = max(map(self._rarity, defined), default=0)
        is_only_word = any(self._holders[name] <= FEW and "." not in name for name in defined)
        signs = replace(
            judged.signs,
            files=max(math.sqrt(self._likeness.get(path, 0)), _SPOKEN_OF * spoken**2),
            names=max(map(self._rarity, names), default=0),
            branch=path in self._branch,
            owns_file=path in self._owners,
            owns_name=is_only_word,
        )
        shared = (*sorted(self._shared.get(path, ())), *names, *judged.shared)
        return replace(judged, signs=signs, shared=shared)

    def _rarity(self, name: str) -> float:
        """Score an identifier's rarity: 1 if only one record holds it, and near 0 if all do."""
        records = self._source.files.records + 2
        return math.log(max(1, records / self._holders[name])) / math.log(records)

    def _naming(self) -> list[str]:
        """The records that hold most of the names in the files just read."""
        if not (names := self._defined.intersection(self._holders)):
            return []
        query = Query(" ".join(sorted(map(_whole, names))), exact=True, literal=True, hurried=True)
        matches = self._source.index.search(query, self._source.within, FEW)
        return [match.entry.path for match in matches.found]


def on_branch(memory: Memory, source: Source) -> list[Entry]:
    """The latest records that changed files on the caller's branch, unless that is the trunk."""
    branch = memory.identity.head()[0] if memory.identity else ""
    recent = () if branch in _TRUNKS else source.recent()
    return [e for e in recent if e.fields.text("branch") == branch and e.path in source.files]


def _whole(name: str) -> str:
    """The one token that stands for a name, however many words it is made of."""
    return "".join(tokens(name)[-1:])


def _spoken_of(judged: Judged, names: Iterable[str]) -> list[str]:
    """Return the names that a record's prose mentions, sorted.

    The lists of files read and of commands in a session's page do not count.
    """
    title = judged.hit.entry.title
    prose = judged.hit.body
    held = [name for name in names if name in title or name in prose]
    if held and judged.kind != "commit":
        prose = _LIST_ITEM.sub("", prose)
    return sorted(name for name in held if name in title or name in prose)
