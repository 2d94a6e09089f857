"""Finds the pages that seem to reverse each other, until a person or an agent settles it.

Nothing is stored, so a page that was edited by hand or brought by a sync counts at once.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope, holds_prompts, is_scope_file
from lorewell.memory.core.team.reading import is_untrusted
from lorewell.memory.search.disagreement import READ_CHARS, Disagreement, Statement, disagreement
from lorewell.memory.search.reach import Reach, filter_for, superseded
from lorewell.memory.text.agent_text import has_age
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

T = TypeVar("T")
# A hook compares the pages that it gives with each other, and with this many of the newest.
_NEWEST = 300
_CANDIDATES, _POSTINGS = 6, 120
_SERIES = 3
_BATCH = 500
_MARKS = 2
_FEW = 30
_UNDISPUTED_TYPES = ("session", "reference")
_statement = lru_cache(maxsize=4 * _NEWEST)(Statement)
_disagreement = lru_cache(maxsize=16 * _NEWEST)(disagreement)


@dataclass(frozen=True)
class Dispute:
    older: Entry
    newer: Entry
    why: Disagreement

    def other(self, path: str) -> Entry:
        return self.older if path == self.newer.path else self.newer

    def caution(self, path: str) -> str:
        """With no title: it may stand among the user's rules, and the other may be anyone's."""
        if _is_uneven(self):
            return f"Disputed: {self.newer.path} says otherwise, and comes first ({self.why})"
        if path == self.newer.path:
            return f"Disputed: may reverse the older {self.older.path} ({self.why})"
        return f"Disputed: may be reversed by the newer {self.newer.path} ({self.why})"


class _Shelf:
    """Pages filed under the words that they open with, so that few pairs are compared."""

    def __init__(self, memory: Memory, entries: Sequence[Entry]) -> None:
        self.entries = {entry.path: entry for entry in entries}
        self.statements: dict[str, Statement] = {}
        self.filed: dict[str, list[str]] = defaultdict(list)
        for start in range(0, len(entries), _BATCH):
            batch = entries[start : start + _BATCH]
            bodies = memory.lookup.bodies(entry.path for entry in batch)
            for entry in batch:
                said = _statement(entry.title, bodies.get(entry.path, "")[:READ_CHARS])
                self.statements[entry.path] = said
                for word in said.gist:
                    self.filed[word].append(entry.path)

    def near(self, said: Statement) -> Iterator[str]:
        """Those that share its rarest words, the likeliest first."""
        shared: Counter[str] = Counter()
        room = _POSTINGS
        for _, word in sorted((len(self.filed[w]), w) for w in said.gist if w in self.filed):
            shared.update(paths := self.filed[word][:room])
            if (room := room - len(paths)) <= 0:
                break
        size = {path: min(len(said.gist), len(self.statements[path].gist)) for path in shared}
        return iter(sorted(shared, key=lambda path: (-shared[path] / size[path], path)))


def disputes(memory: Memory, entries: Iterable[Entry]) -> dict[str, list[Dispute]]:
    """For those of these pages that have any: with each other, and with the newest pages here."""
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    entries = [entry for entry in entries if not holds_prompts(entry.path)]
    if len(entries) <= _FEW:
        return _among(memory, within, entries)
    # Each briefing asks about the same many pages.
    key = ("disputes", within, frozenset(entry.path for entry in entries))
    return memory.wiki.derived(key, lambda: _among(memory, within, entries), of_notes=True)


def _among(memory: Memory, within: Filter, entries: list[Entry]) -> dict[str, list[Dispute]]:
    if not (entries := _disputable(memory, entries)):
        return {}
    newest = memory.wiki.derived(
        ("newest claims", within),
        lambda: _Shelf(memory, _disputable(memory, memory.lookup.listing(within, limit=_NEWEST))),
        of_notes=True,
    )
    beyond = _Shelf(memory, [entry for entry in entries if entry.path not in newest.entries])
    found = {entry.path: _of(memory, entry, (newest, beyond)) for entry in entries}
    # Only a few pages are tried for each, so a pair may have been found from one side alone.
    for path, dispute in [(path, d) for path, held in found.items() for d in held]:
        theirs = found.get(other := dispute.other(path).path)
        if theirs is not None and all(d.other(other).path != path for d in theirs):
            theirs.append(dispute)
    return {path: held for path, held in found.items() if held}


def all_disputes(memory: Memory, entries: Iterable[Entry]) -> list[Dispute]:
    """Among these pages, each pair once. The time grows in step with their number."""
    shelf = _Shelf(memory, _disputable(memory, entries))
    found = (d for entry in shelf.entries.values() for d in _of(memory, entry, (shelf,)))
    pairs = {(d.older.path, d.newer.path): d for d in found}
    return [d for pair, d in sorted(pairs.items()) if all(p in shelf.entries for p in pair)]


def newer_first(memory: Memory, items: Sequence[T], entry_of: Callable[[T], Entry]) -> list[T]:
    """The same order, except that a page goes just before an older one that it disputes."""
    found = disputes(memory, map(entry_of, items)) if len(items) > 1 else {}
    waiting, ordered = {entry_of(item).path: item for item in items}, []

    def place(path: str) -> None:
        if path in waiting:
            item = waiting.pop(path)
            for dispute in found.get(path, ()):
                place(dispute.newer.path)
            ordered.append(item)

    for path in list(waiting):
        place(path)
    return ordered


def cautions(memory: Memory, entries: Iterable[Entry]) -> dict[str, list[str]]:
    """A page in a clone is marked itself, and casts no doubt on a page that the user trusts."""
    marks = {
        path: [d.caution(path) for d in held if path == d.older.path or not _is_uneven(d)][:_MARKS]
        for path, held in disputes(memory, entries).items()
    }
    return {path: lines for path, lines in marks.items() if lines}


def _is_uneven(dispute: Dispute) -> bool:
    return is_untrusted(dispute.older) and not is_untrusted(dispute.newer)


def are_read_together(one: Scope | None, other: Scope | None) -> bool:
    """Whether some agent gets the pages of both scopes."""
    if one is None or other is None:
        return one is other
    pairs = ((one.project, other.project), (one.persona, other.persona))
    return all(not ours or not theirs or fold(ours) == fold(theirs) for ours, theirs in pairs)


def _of(memory: Memory, entry: Entry, shelves: Sequence[_Shelf]) -> list[Dispute]:
    path, place = entry.path, memory.scopes.place
    said = next(shelf.statements[path] for shelf in shelves if path in shelf.statements)
    found: dict[str, Dispute] = {}
    for shelf in shelves:
        scope = place(path).scope
        near = (
            p for p in shelf.near(said) if p != path and are_read_together(scope, place(p).scope)
        )
        for _, other in zip(range(_CANDIDATES), near, strict=False):
            if why := _disagreement(said, shelf.statements[other]):
                found[other] = _dispute(entry, shelf.entries[other], why)
    if sum(dispute.why.kind == "number" for dispute in found.values()) >= _SERIES:
        found = {other: d for other, d in found.items() if d.why.kind != "number"}
    if found:
        settled = _linked(memory, [path, *found], "related")
        found = {o: d for o, d in found.items() if frozenset((path, o)) not in settled}
    declared = [p for pair in _declared(memory) if path in pair for p in pair - {path}]
    for other_entry in _live(memory, memory.lookup.entries(declared)) if declared else ():
        found[other_entry.path] = _dispute(entry, other_entry, Disagreement("declared"))
    return sorted(found.values(), key=lambda d: -d.other(path).updated)


def _dispute(one: Entry, other: Entry, why: Disagreement) -> Dispute:
    older, newer = sorted(
        (one, other), key=lambda e: (not is_untrusted(e), has_age(e), e.updated, e.modified, e.path)
    )
    return Dispute(older, newer, why)


def _declared(memory: Memory) -> set[frozenset[str]]:
    def work_out() -> set[frozenset[str]]:
        return _linked(memory, {p for _, p in memory.lookup.facts("contradicts")}, "contradicts")

    return memory.wiki.derived("contradictions", work_out, of_notes=True)


def _linked(memory: Memory, paths: Iterable[str], relation: str) -> set[frozenset[str]]:
    resolve = memory.lookup.resolver(memory.scopes.qualifiers).resolve
    return {
        frozenset((path, other))
        for path, links in memory.lookup.link_targets(paths).items()
        for target, is_wiki, key in links
        if key == relation and (other := resolve(path, target, is_wiki))
    }


def _disputable(memory: Memory, entries: Iterable[Entry]) -> list[Entry]:
    """A session, or a copy of a document, lays nothing down."""
    declared = {path for pair in _declared(memory) for path in pair}
    return _live(
        memory, (e for e in entries if e.type not in _UNDISPUTED_TYPES or e.path in declared)
    )


def _live(memory: Memory, entries: Iterable[Entry]) -> list[Entry]:
    retired, place = (superseded(memory), expired(memory)), memory.scopes.place
    return [
        entry
        for entry in entries
        if place(entry.path).is_filed and memory.can_see(entry.path)
        if not (entry.problem or is_scope_file(entry.path) or any(entry.path in r for r in retired))
    ]
