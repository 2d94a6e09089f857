"""Which page and folder each passage belongs to, as arrays that follow the catalog."""

import threading
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lorewell_indexer.index.catalog import Catalog, Mark
from lorewell_indexer.search.passages import KEY_BYTES
from lorewell_indexer.search.vectors import Keys, Matrix, Rows


@dataclass(frozen=True, eq=False)
class Layout:
    """One item for each passage, in order of page id and then of place in the page."""

    mark: Mark = field(default_factory=Mark)
    pages: Rows = field(default_factory=lambda: np.zeros(0, np.int64))
    folders: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    rows: Rows = field(default_factory=lambda: np.zeros(0, np.int64))  # -1 with no vector yet
    matrix: Matrix | None = None

    def passages_of(self, pages: Rows) -> Rows:
        starts = np.searchsorted(self.pages, pages)
        counts = np.searchsorted(self.pages, pages, "right") - starts
        offsets = np.repeat(starts - np.cumsum(counts) + counts, counts)
        return np.asarray(offsets + np.arange(counts.sum()), np.int64)

    def numbers(self, passages: Rows) -> Rows:
        """Each passage's place in its page."""
        return passages - np.searchsorted(self.pages, self.pages[passages])


class LayoutFollower:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._layout = Layout()
        self._lock = threading.Lock()
        self.folder_numbers: dict[str, int] = {}

    def current(self, matrix: Matrix) -> Layout:
        with self._lock:
            old = self._layout
            mark = self._catalog.mark()
            if old.mark == mark and old.matrix is matrix:
                return old
            new = old if old.mark == mark else self._followed(old, mark)
            same_file = old.matrix and old.matrix.identity[0] == matrix.identity[0]
            grown = same_file and old.matrix and old.matrix.identity <= matrix.identity
            rows = new.rows.copy() if grown else np.full(len(new.keys), -1, np.int64)
            unknown = np.flatnonzero(rows < 0)
            rows[unknown] = matrix.rows(new.keys[unknown])
            self._layout = Layout(mark, new.pages, new.folders, new.keys, rows, matrix)
            return self._layout

    def _followed(self, old: Layout, mark: Mark) -> Layout:
        removed = self._catalog.removed_since(old.mark)
        if removed is None:
            old = Layout()
            removed = []
        sql = "SELECT id, folder, keys FROM pages WHERE id > ? AND id <= ? ORDER BY id"
        added = self._catalog.rows(sql, [old.mark.page, mark.page])
        counts = [len(keys) // KEY_BYTES for _, _, keys in added]
        numbers = self.folder_numbers
        folders = [numbers.setdefault(folder, len(numbers)) for _, folder, _ in added]
        keys = np.frombuffer(b"".join(keys for _, _, keys in added), "<u8")
        pages = np.array([row[0] for row in added], np.int64)
        kept = np.ones(len(old.pages), bool)
        kept[old.passages_of(np.array(removed, np.int64))] = False
        return Layout(
            mark,
            np.concatenate([old.pages[kept], np.repeat(pages, counts)]),
            np.concatenate([old.folders[kept], np.repeat(np.array(folders, np.int32), counts)]),
            np.concatenate([old.keys[kept], keys]),
            np.concatenate([old.rows[kept], np.full(len(keys), -1, np.int64)]),
        )
