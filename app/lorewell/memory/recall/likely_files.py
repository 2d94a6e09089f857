"""Guesses the files that a first request will change, from the work that was like it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import evidence, ties
from lorewell.memory.recall.focus import Focus
from lorewell.memory.recall.records import Source
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell_indexer.wiki.page import Entry

_FILES = 5
_PATHS_CHARS = 320
_LOOKED_AT = 30
_LEAST_LIKENESS = 0.45
_SAME_KIND = 0.6
_LEAST_SHARE = 0.25  # of the best file's score
_RECENCY_WORTH = 0.4  # beside the likeness of requests
_ENOUGH_NAMED = 2


def likely_files_line(memory: Memory, sources: Sequence[Source], focus: Focus, root: str) -> str:
    """Write a hint naming the files that a request is likely to change.

    It is empty if no earlier work resembles the request, or if that names its own files.
    """
    if (
        len(set().union(*(source.files.named_in(focus.text) for source in sources)))
        >= _ENOUGH_NAMED
    ):
        return ""
    scores = Counter[str]()
    best = 0.0
    for source in sources:
        similar = [(j.hit.entry, j.by_text) for j in evidence.by_text(memory, source, focus)]
        if source.kind == "session" and _changed_nothing(similar):
            return ""
        own_best = max((like for entry, like in similar if CHANGED in entry.fields), default=0)
        best = max(best, own_best)
        scores.update(_votes(((entry, like**2) for entry, like in similar), 0.5 + own_best))
        scores.update(
            {f: _RECENCY_WORTH * vote for f, vote in recent_votes(memory, source).items()}
        )
    if best < _LEAST_LIKENESS:
        return ""
    ranked = scores.most_common()
    likely = (file for file, score in ranked if score >= _LEAST_SHARE * ranked[0][1])
    files = existing(memory, root, likely, _FILES)
    return f"A hint, from similar work. Likely files: {', '.join(files)}" if files else ""


def recent_votes(memory: Memory, source: Source) -> Counter[str]:
    """Score files by how the latest records, and those on the caller's branch, changed them."""
    votes = Counter(_votes(((entry, 1 / n) for n, entry in enumerate(source.recent(), 1)), 1))
    votes.update(_votes(((entry, 1) for entry in ties.on_branch(memory, source)), 1))
    return votes


def existing(memory: Memory, root: str, ranked: Iterable[str], most: int) -> list[str]:
    """Return the first of these files that still exist, as many as fit on a line."""
    files: list[str] = []
    for file in islice(ranked, _LOOKED_AT):
        is_there = not memory.caller.is_local or os.path.isfile(os.path.join(root, file))
        if is_there and len(files) < most and len(" ".join([*files, file])) <= _PATHS_CHARS:
            files.append(file)
    return files


def _changed_nothing(similar: Sequence[tuple[Entry, float]]) -> bool:
    """Whether the requests most like this one were questions or reviews."""
    alike = [entry for entry, likeness in similar if likeness > _SAME_KIND]
    return len(alike) > 1 and 3 * sum(CHANGED in entry.fields for entry in alike) < len(alike)


def _votes(records: Iterable[tuple[Entry, float]], most: float) -> dict[str, float]:
    """Score files by spreading each record's weight over its files. The best file gets `most`."""
    votes = defaultdict[str, float](float)
    for entry, weight in records:
        files = entry.fields.each(CHANGED)
        for file in files:
            votes[file] += weight / len(files) ** 0.5
    best = max(votes.values(), default=0) or 1
    return {file: most * vote / best for file, vote in votes.items()}
