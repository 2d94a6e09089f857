"""Finds the near duplicates in a whole wiki, in linear time.

Two pages that share most of their words also share one of their rarest. So each page is filed
under a few rare words, and compared only with the last few pages filed under the same ones.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import word_overlap
from lorewell.memory.search.contradictions.comparing import are_read_together
from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell.memory.search.similar import neighbours
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_RARE_WORDS = 5
_NEIGHBOURS = 6
_BATCH = 500
# A paraphrase takes a vector search to find, so only the newest pages get one.
_BY_MEANING = 100


@dataclass(frozen=True)
class Twins:
    older: Entry
    newer: Entry


def find_twins(memory: Memory, entries: Sequence[Entry]) -> list[Twins]:
    """Find the near duplicates among these pages, except session pages, which all look alike."""
    pages = sorted((e for e in entries if e.type != "session"), key=lambda e: (e.created, e.path))
    found = set(_by_words(memory, pages))
    if memory.encoder():
        numbers = {entry.path: number for number, entry in enumerate(pages)}
        for entry in pages[-_BY_MEANING:]:
            for rival in neighbours(memory, entry.path, wait=True):
                if rival.duplicate and (other := numbers.get(rival.entry.path)) is not None:
                    older, newer = sorted((other, numbers[entry.path]))
                    found.add((older, newer))
    return [Twins(pages[older], pages[newer]) for older, newer in sorted(found)]


def _by_words(memory: Memory, pages: list[Entry]) -> Iterator[tuple[int, int]]:
    texts: list[tuple[str, str]] = []
    for start in range(0, len(pages), _BATCH):
        batch = pages[start : start + _BATCH]
        bodies = memory.lookup.bodies(entry.path for entry in batch)
        texts += ((e.title, bodies.get(e.path, "")[: word_overlap.READ_CHARS]) for e in batch)
    wordings = word_overlap.wordings_of(texts)
    holders = Counter(word for each in wordings for word in each.words)
    scopes = [memory.scopes.place(entry.path).scope for entry in pages]
    filed: dict[tuple[str, str], deque[int]] = defaultdict(lambda: deque(maxlen=_NEIGHBOURS))
    # Pages outside projects go first, so that those of every project can be compared with them.
    projects = [fold(scope.project) if scope else "" for scope in scopes]
    for number in sorted(range(len(pages)), key=lambda n: bool(projects[n])):
        own = wordings[number]
        project = projects[number]
        shared = ((holders[word], word) for word in own.words if holders[word] > 1)
        rare = [word for _, word in heapq.nsmallest(_RARE_WORDS, shared)]
        near = {n for word in rare for home in ("", project) for n in filed.get((home, word), ())}
        for word in rare:
            filed[project, word].append(number)
        for other in sorted(n for n in near if are_read_together(scopes[number], scopes[n])):
            if word_overlap.is_duplicate(own, wordings[other]) and not disagreement(
                Statement(*texts[number]), Statement(*texts[other])
            ):
                yield min(other, number), max(other, number)
                break  # Ten copies are nine findings, not forty-five.
