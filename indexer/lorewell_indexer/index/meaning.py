"""Keeps a vector for every passage, and finds the pages that are near a vector."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.layout import Layout
from lorewell_indexer.index.records import passages_of
from lorewell_indexer.index.selection import Selection
from lorewell_indexer.search.encoder import Encoder, Vector
from lorewell_indexer.search.passages import titled
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.ranking import Evidence
from lorewell_indexer.search.vectors import Rows, VectorStore

_MAX_RESCORED = 2000
_TEXT = "SELECT title, about, body, spans FROM pages JOIN texts USING (id) WHERE id = ?"
_SCANNING = ThreadPoolExecutor(4, "scanning")
# Like `map`. It decides on how many threads the model runs, and may stop after the first text.
Mapper = Callable[[Callable[[str], Vector], Iterable[str]], Iterable[Vector]]


@dataclass(frozen=True)
class Scan:
    """Some thousand passages that include those nearest to a vector."""

    layout: Layout
    vector: Vector
    passages: Rows
    cosines: Vector
    sentences: list[Vector]


class Meaning:
    """The vectors of one model for one wiki."""

    def __init__(self, encoder: Encoder, folder: Path, cache: Callable[[], Cache]) -> None:
        self.encoder = encoder
        self.store = VectorStore(folder, encoder.fingerprint, encoder.dimensions)
        self._cache = cache
        self._allowed = lru_cache(maxsize=4)(self._allowed_passages)
        self._last_layout: Layout | None = None

    def layout(self) -> Layout:
        layout = self._cache().layout.current(self.store.matrix())
        if layout is not self._last_layout:  # An old one would keep its own copy of the matrix.
            self._allowed.cache_clear()
            self._last_layout = layout
        return layout

    def progress(self) -> tuple[int, int]:
        """How many passages have a vector, and how many there are."""
        rows = self.layout().rows
        return int((rows >= 0).sum()), len(rows)

    def embed(self, most: int, each: Mapper, is_minor: Callable[[str], bool]) -> int:
        """Embed some waiting passages, newest first. With none left, compact and return 0."""
        layout = self.layout()
        waiting = np.flatnonzero(layout.rows < 0)[::-1]
        folders = self._cache().layout.folder_numbers.copy()
        minor = [number for folder, number in folders.items() if is_minor(folder)]
        major = waiting[~np.isin(layout.folders[waiting], minor)]
        waiting = (major if len(major) else waiting)[:most]
        wanted: dict[int, str] = {}
        texts: dict[int, list[str]] = {}
        for passage, number in zip(waiting, layout.numbers(waiting), strict=True):
            if (page := int(layout.pages[passage])) not in texts:
                rows = self._cache().catalog.rows(_TEXT, [page])
                texts[page] = [titled(row[0], p) for row in rows for p in passages_of(*row[1:])]
            if number < len(texts[page]):
                wanted[int(layout.keys[passage])] = texts[page][number]
        if wanted:
            vectors = list(each(self.encoder.passage, wanted.values()))
            self.store.add(list(wanted)[: len(vectors)], vectors)
        elif not len(waiting) and len(layout.keys):
            self.store.compact(layout.keys)
        return len(waiting)

    def page_vector(self, page: int) -> Vector | None:
        """The mean direction of a page's passages."""
        layout = self.layout()
        rows = layout.rows[layout.passages_of(np.array([page]))]
        if layout.matrix is None or not len(rows) or (rows < 0).any():
            return None
        mean = layout.matrix.vectors(rows).mean(axis=0)
        return np.asarray(mean / (np.linalg.norm(mean) or 1), np.float32)

    def scan(self, sought: Query | Vector, selection: Selection) -> Future[Scan]:
        """Start looking for near passages. The model, numpy and Tantivy all release the GIL."""
        layout = self.layout()
        matrix, (allowed, rows) = layout.matrix, self._allowed(layout, selection)
        assert matrix is not None

        def run() -> Scan:
            vector, *sentences = self._vectors(sought)
            at = matrix.promising(rows, vector)
            return Scan(layout, vector, allowed[at], matrix.cosines(rows[at], vector), sentences)

        return _SCANNING.submit(run)

    def weigh(self, scan: Scan, candidates: dict[int, Evidence], more: int) -> None:
        """Give each candidate its cosine, and add up to `more` near pages."""
        layout = scan.layout
        assert layout.matrix is not None
        own = self._passages_to_score(layout, candidates)
        embedded = layout.rows[own] >= 0
        for page in set(layout.pages[own[~embedded]].tolist()):
            candidates[page].pending = True
        own_cosines = layout.matrix.cosines(layout.rows[own[embedded]], scan.vector)
        passages = np.concatenate([own[embedded], scan.passages])
        cosines = self._scaled(np.concatenate([own_cosines, scan.cosines]))
        order = np.argsort(-cosines)
        passages = passages[order]
        cosines = cosines[order]
        pages = layout.pages[passages]
        best = np.sort(np.unique(pages, return_index=True)[1])  # each page's nearest passage
        best = best[(np.arange(len(best)) < more) | np.isin(pages[best], list(candidates))]
        columns = pages[best], cosines[best], layout.numbers(passages[best])
        for page, cosine, number in zip(*(column.tolist() for column in columns), strict=True):
            evidence = candidates.setdefault(page, Evidence())
            evidence.cosine = max(0.0, cosine)
            evidence.near_passage = number
        if scan.sentences:
            self._weigh_sentences(scan, passages[np.isin(pages, pages[best])], candidates)

    def _vectors(self, sought: Query | Vector) -> list[Vector]:
        """The vector of the whole query, then those of its sentences."""
        if not isinstance(sought, Query):
            return [sought]
        return [
            self.encoder.query(text) for text in (sought.meant or sought.text, *sought.sentences())
        ]

    def _weigh_sentences(self, scan: Scan, passages: Rows, candidates: dict[int, Evidence]) -> None:
        layout = scan.layout
        passages = np.unique(passages)
        assert layout.matrix is not None
        each = [layout.matrix.cosines(layout.rows[passages], vector) for vector in scan.sentences]
        cosines = self._scaled(np.max(each, axis=0))
        for page, cosine in zip(layout.pages[passages].tolist(), cosines.tolist(), strict=True):
            evidence = candidates[page]
            evidence.sentence_cosine = max(evidence.sentence_cosine or 0.0, cosine)

    def _passages_to_score(self, layout: Layout, candidates: Collection[int]) -> Rows:
        """The candidates' passages: of very long pages only the first. The scan finds others."""
        own = layout.passages_of(np.array(sorted(candidates), np.int64))
        if len(own) <= _MAX_RESCORED:
            return own
        return own[layout.numbers(own) <= _MAX_RESCORED // len(candidates)]

    def _scaled(self, cosines: Vector) -> Vector:
        return (cosines - self.encoder.floor) / (1 - self.encoder.floor)

    def _allowed_passages(self, layout: Layout, selection: Selection) -> tuple[Rows, Rows]:
        allowed = layout.rows >= 0
        if selection.only is not None:
            allowed &= np.isin(layout.pages, selection.only)
        elif selection.folders is not None:
            numbers = self._cache().layout.folder_numbers
            allowed &= np.isin(layout.folders, [numbers.get(f, -1) for f in selection.folders])
        allowed[layout.passages_of(np.array(selection.hidden, np.int64))] = False
        passages = np.flatnonzero(allowed)
        return passages, layout.rows[passages]
