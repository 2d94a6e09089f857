"""Compares each page's wording with that of the pages most like it, once for each version.

The service, or a server, works through the whole wiki. A request does what it needs of the rest.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope, holds_prompts, is_scope_file
from lorewell.memory.search.contradictions.wording import (
    READ_CHARS,
    Disagreement,
    Statement,
    disagreement,
)
from lorewell.memory.search.reach import superseded
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.index.comparisons import Finding
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.locks import Busy
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_UNCOMPARED_TYPES = ("session", "reference")
_MATCHES = 24
_OF_ONE_SCOPE = 6
_OF_ALL_SCOPES = 12
_LATEST = 10  # changed pages that a request takes on, as they may contradict its own
_BATCH = 50
_BACKLOG = 100
_statement = lru_cache(maxsize=300)(Statement)


def disagreements(
    memory: Memory, paths: Collection[str], within: Filter, is_thorough: bool
) -> dict[str, dict[str, Disagreement]]:
    """The disagreements of each of these pages, by its path and then by the other page's.

    The other page may not be for this caller to see. Unless it `is_thorough`, it does not wait for
    a backlog, so a mark may come later."""
    comparisons = memory.wiki.index.comparisons
    if not _is_left_to_background(memory, within):
        waiting = comparisons.waiting([*paths, *_latest(memory, within)])
    else:
        waiting = comparisons.waiting(paths) if is_thorough else []
    unkept: list[Finding] = []
    for start in range(0, len(waiting), _BATCH):
        batch = waiting[start : start + _BATCH]
        found = [finding for entry in batch for finding in _compare(memory, entry)]
        try:
            comparisons.keep(batch, found)
        except Busy:
            unkept += found
    pairs = [*comparisons.findings(paths), *((a.path, b.path, text) for a, b, text in unkept)]
    by_path: dict[str, dict[str, Disagreement]] = {path: {} for path in paths}
    for one, other, text in pairs:
        by_path.get(one, {})[other] = by_path.get(other, {})[one] = Disagreement.loaded(text)
    return by_path


def compare_a_batch(memory: Memory, pause: Callable[[], None]) -> bool:
    """Compare a batch of waiting pages, and say whether there were any.

    It calls `pause` before each, and may raise `Busy`."""
    comparisons = memory.wiki.index.comparisons
    found = list[Finding]()
    batch = comparisons.waiting(comparisons.latest_waiting(_beside(memory, Scope("")), _BATCH))
    for entry in batch:
        pause()
        found += _compare(memory, entry)
    if batch:
        comparisons.keep(batch, found)
    return bool(batch)


def are_read_together(one: Scope | None, other: Scope | None) -> bool:
    """Whether some agent gets the pages of both scopes."""
    if one is None or other is None:
        return one is other
    if one.is_team and other.is_team:
        return one == other
    pairs = ((one.project, other.project), (one.persona, other.persona))
    return all(not ours or not theirs or fold(ours) == fold(theirs) for ours, theirs in pairs)


def _latest(memory: Memory, within: Filter) -> list[str]:
    wiki = memory.wiki
    if wiki.background.is_overloaded:
        return []
    return wiki.derived(
        ("to compare", within),
        lambda: wiki.index.comparisons.latest_waiting(within, _LATEST),
        of_notes=True,
    )


def _is_left_to_background(memory: Memory, within: Filter) -> bool:
    """Whether the backlog is so long that the background thread should do the comparing.

    After a first index nearly every page waits, which would slow each search fourfold."""
    if not memory.wiki.background.finds_contradictions:
        return False
    return memory.wiki.index.comparisons.count_waiting(within, _BACKLOG) == _BACKLOG


def _compare(memory: Memory, entry: Entry) -> Iterator[Finding]:
    scope = memory.scopes.place(entry.path).scope
    lookup = memory.lookup
    if scope is None or not _lays_down(entry):
        return
    said = _statement(entry.title, lookup.bodies([entry.path]).get(entry.path, "")[:READ_CHARS])
    matches = memory.wiki.index.comparisons.candidates(said.asked, _beside(memory, scope), _MATCHES)
    others = _shared_out(memory, [e for e in matches if e.path != entry.path and _lays_down(e)])
    bodies = lookup.bodies(other.path for other in others)
    for other in others:
        theirs = _statement(other.title, bodies.get(other.path, "")[:READ_CHARS])
        if why := disagreement(said, theirs):
            yield Finding(entry, other, why.dumped())


def _shared_out(memory: Memory, ranked: Sequence[Entry]) -> list[Entry]:
    """Take each scope's best pages in turn, so other projects' cannot crowd out a reader's own."""
    taken = Counter[Scope | None]()
    turns = []
    for entry in ranked:
        taken[scope := memory.scopes.place(entry.path).scope] += 1
        if taken[scope] <= _OF_ONE_SCOPE:
            turns.append((taken[scope], entry))
    return [entry for _, entry in sorted(turns, key=lambda turn: turn[0])[:_OF_ALL_SCOPES]]


def _beside(memory: Memory, scope: Scope) -> Filter:
    """A filter for the live notes that are read together with a scope's, whoever is asking."""
    folders = memory.wiki.derived(
        ("read with", scope),
        lambda: frozenset(
            folder
            for folder, place in memory.scopes.folders.items()
            if place.is_filed and are_read_together(scope, place.scope)
            if not holds_prompts(f"{folder}/")
        ),
        of_notes=True,
    )
    return Filter(folders, hidden=superseded(memory) | expired(memory))


def _lays_down(entry: Entry) -> bool:
    """Whether the page can contradict another. A session, or a copy of a document, cannot."""
    return not (entry.type in _UNCOMPARED_TYPES or entry.problem or is_scope_file(entry.path))
