"""Guesses the files that a first request will change, from the work that was like it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lorewell.memory.context import evidence, ties
from lorewell.memory.context.focus import Focus
from lorewell.memory.context.records import Source
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell_indexer.wiki.page import Entry

_FILES, _PATHS_CHARS = 7, 320
_BESIDE_SIMILARITY = 0.7  # what recency and the branch each count for
_LEAST_LIKENESS, _SAME_KIND = 0.3, 0.6
_LEAST_SHARE = 0.25  # of the best file's score


def likely_files_line(memory: Memory, sources: Sequence[Source], focus: Focus, root: str) -> str:
    """Nothing where no earlier work resembles the request, or shares its branch."""
    scores = Counter[str]()
    is_grounded = False
    for source in sources:
        similar = [(j.hit.entry, j.by_text) for j in evidence.by_text(memory, source, focus)]
        if source.kind == "session" and _changed_nothing(similar):
            return ""
        recent = source.recent()
        on_branch = [(entry, 1.0) for entry in ties.on_branch(memory, source)]
        is_grounded |= bool(on_branch) or any(like > _LEAST_LIKENESS for _, like in similar)
        best = max((like for _, like in similar), default=0)
        scores.update(_votes(((entry, like**2) for entry, like in similar), 0.5 + min(1.5, best)))
        scores.update(_votes(((e, 1 / n) for n, e in enumerate(recent, 1)), _BESIDE_SIMILARITY))
        scores.update(_votes(on_branch, _BESIDE_SIMILARITY))
    files: list[str] = []
    ranked = scores.most_common(4 * _FILES) if is_grounded else []
    for file in (file for file, score in ranked if score >= _LEAST_SHARE * ranked[0][1]):
        is_there = not memory.caller.is_local or os.path.isfile(os.path.join(root, file))
        if is_there and len(files) < _FILES and len(" ".join([*files, file])) <= _PATHS_CHARS:
            files.append(file)
    return f"A hint, from earlier work. Likely files: {', '.join(files)}" if files else ""


def _changed_nothing(similar: Sequence[tuple[Entry, float]]) -> bool:
    """Whether the requests most like this one were questions or reviews."""
    alike = [entry for entry, likeness in similar if likeness > _SAME_KIND]
    return 3 * sum(CHANGED in entry.fields for entry in alike) < len(alike) > 1


def _votes(records: Iterable[tuple[Entry, float]], most: float) -> dict[str, float]:
    votes = defaultdict[str, float](float)
    for entry, weight in records:
        files = entry.fields.each(CHANGED)
        for file in files:
            votes[file] += weight / len(files) ** 0.5
    best = max(votes.values(), default=0) or 1
    return {file: most * vote / best for file, vote in votes.items()}
