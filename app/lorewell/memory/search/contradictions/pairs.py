"""Finds the pages that seem to contradict each other, until a person or an agent settles it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import holds_prompts, is_scope_file
from lorewell.memory.core.team_pages.reading import is_untrusted
from lorewell.memory.search.contradictions.comparing import disagreements
from lorewell.memory.search.contradictions.wording import Disagreement
from lorewell.memory.search.reach import Reach, filter_for, superseded
from lorewell.memory.text.agent_text import has_age
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import parent

T = TypeVar("T")
_SERIES = 3
_MARKS = 2


@dataclass(frozen=True)
class Contradiction:
    older: Entry
    newer: Entry
    why: Disagreement

    def other(self, path: str) -> Entry:
        return self.older if path == self.newer.path else self.newer

    def caution(self, path: str) -> str:
        """The line to show with one of the two pages.

        It gives no title: it may stand among the user's rules, and the other may be anyone's."""
        if _is_uneven(self):
            return f"Contradiction: {self.newer.path} says otherwise, and comes first ({self.why})"
        if path == self.newer.path:
            return f"Contradiction: may overrule the older {self.older.path} ({self.why})"
        return f"Contradiction: may be overruled by the newer {self.newer.path} ({self.why})"


def contradictions_of(
    memory: Memory, entries: Iterable[Entry], is_thorough: bool = False
) -> dict[str, list[Contradiction]]:
    """The contradictions of these pages, with each other and with the pages in reach, by path."""
    given = {entry.path: entry for entry in entries if not holds_prompts(entry.path)}
    if not given:
        return {}
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    folders = within.folders or frozenset()
    found = disagreements(memory, given, within, is_thorough)
    declared = {path for pair in _declared(memory) for path in pair}
    # Few pages have any, so only those are checked further.
    suspects = [entry for path, entry in given.items() if found[path] or path in declared]
    by_path = {}
    for entry in _live(memory, suspects):
        worded = {
            other: why
            for other, why in found[entry.path].items()
            if other in given or parent(other) in folders
        }
        if held := _of(memory, entry, worded):
            by_path[entry.path] = held
    return by_path


def all_contradictions(memory: Memory, entries: Sequence[Entry]) -> list[Contradiction]:
    """The contradictions among these pages, each pair once."""
    paths = {entry.path for entry in entries}
    found = contradictions_of(memory, entries, is_thorough=True).values()
    by_paths = {(pair.older.path, pair.newer.path): pair for held in found for pair in held}
    return [pair for both, pair in sorted(by_paths.items()) if paths.issuperset(both)]


def newer_first(memory: Memory, items: Sequence[T], entry_of: Callable[[T], Entry]) -> list[T]:
    """The same order, except that a page goes just before an older one that it contradicts."""
    found = contradictions_of(memory, map(entry_of, items)) if len(items) > 1 else {}
    waiting = {entry_of(item).path: item for item in items}
    ordered = []

    def place(path: str) -> None:
        if path in waiting:
            item = waiting.pop(path)
            for pair in found.get(path, ()):
                place(pair.newer.path)
            ordered.append(item)

    for path in list(waiting):
        place(path)
    return ordered


def cautions(memory: Memory, entries: Iterable[Entry]) -> dict[str, list[str]]:
    """The contradiction warnings for these pages, by path.

    A page in a clone is marked itself, and casts no doubt on a page that the user trusts."""
    marks = {
        path: [d.caution(path) for d in held if path == d.older.path or not _is_uneven(d)][:_MARKS]
        for path, held in contradictions_of(memory, entries).items()
    }
    return {path: lines for path, lines in marks.items() if lines}


def _is_uneven(pair: Contradiction) -> bool:
    return is_untrusted(pair.older) and not is_untrusted(pair.newer)


def _of(memory: Memory, entry: Entry, worded: dict[str, Disagreement]) -> list[Contradiction]:
    path = entry.path
    declared = {p for pair in _declared(memory) if path in pair for p in pair - {path}}
    if not (worded or declared):
        return []
    others = {e.path: e for e in _live(memory, memory.lookup.entries({*worded, *declared}))}
    found = {other: why for other, why in worded.items() if other in others}
    if sum(why.kind == "number" for why in found.values()) >= _SERIES:
        found = {other: why for other, why in found.items() if why.kind != "number"}
    settled = _linked(memory, [path, *found], "related")
    found = {o: why for o, why in found.items() if frozenset((path, o)) not in settled}
    found |= dict.fromkeys(declared & others.keys(), Disagreement("declared"))
    held = (_contradiction(entry, others[other], why) for other, why in sorted(found.items()))
    return sorted(held, key=lambda pair: -pair.other(path).updated)


def _contradiction(one: Entry, other: Entry, why: Disagreement) -> Contradiction:
    older, newer = sorted(
        (one, other), key=lambda e: (not is_untrusted(e), has_age(e), e.updated, e.modified, e.path)
    )
    return Contradiction(older, newer, why)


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


def _live(memory: Memory, entries: Iterable[Entry]) -> list[Entry]:
    retired = (superseded(memory), expired(memory))
    place = memory.scopes.place
    return [
        entry
        for entry in entries
        if place(entry.path).is_filed and memory.can_see_page(entry)
        if not (entry.problem or is_scope_file(entry.path) or any(entry.path in r for r in retired))
    ]
