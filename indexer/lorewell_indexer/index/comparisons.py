"""Stores the results of comparing each page with similar ones, until either page changes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.catalog import Mark
from lorewell_indexer.index.lookup import ENTRY_COLUMNS, IN_LIST, Filter, as_list, entry_of
from lorewell_indexer.index.selection import select
from lorewell_indexer.wiki.page import Entry

_FINDINGS = f"""
SELECT one.path, other.path, finding FROM pages AS one
CROSS JOIN findings ON page = one.id CROSS JOIN pages AS other ON other.id = findings.other
WHERE one.path {IN_LIST}
"""
_DONE = """
UPDATE pages SET compared = 1 WHERE path = ? AND revision = ? AND id <= (SELECT page FROM progress)
"""
_KEEP = """
REPLACE INTO findings SELECT one.id, other.id, ? FROM pages AS one, pages AS other
WHERE (one.path, one.revision, other.path, other.revision) = (?, ?, ?, ?)
"""


class Finding(NamedTuple):
    one: Entry
    other: Entry
    text: str  # it holds both ways


class Comparisons:
    """Finds the pages to compare, and stores the findings in the catalog.

    `on_cache` runs an action on an undamaged build. `level` updates its keyword index up to a
    mark."""

    def __init__(
        self,
        on_cache: Callable[[Callable[[Cache], Any]], Any],
        level: Callable[[Cache, Mark], None],
    ) -> None:
        self._on_cache = on_cache
        self._level = level

    def waiting(self, paths: Iterable[str]) -> list[Entry]:
        """Those of these pages that have not been compared, after indexing their keywords.

        Of any two pages the later can then find the earlier, so a pair is never missed."""
        sql = f"SELECT {ENTRY_COLUMNS}, id FROM pages WHERE path {IN_LIST} AND compared = 0"
        if rows := self._rows(sql, [as_list(paths)]):
            self._on_cache(lambda cache: self._level(cache, Mark(max(row[-1] for row in rows))))
        return list(map(entry_of, rows))

    def latest_waiting(self, within: Filter, limit: int) -> list[str]:
        tests, values = within.sql()
        sql = f"""SELECT path FROM pages INDEXED BY pages_to_compare
                  WHERE NOT compared AND {tests} ORDER BY id DESC LIMIT ?"""
        return [path for (path,) in self._rows(sql, [*values, limit])]

    def count_waiting(self, within: Filter, most: int) -> int:
        tests, values = within.sql()
        sql = f"""SELECT 1 FROM pages INDEXED BY pages_to_compare
                  WHERE NOT compared AND {tests} LIMIT ?"""
        return len(self._rows(sql, [*values, most]))

    def candidates(self, words: Sequence[Sequence[str]], within: Filter, count: int) -> list[Entry]:
        """The pages that best match the rarest words. Any of a word's tokens stands for it."""

        def search(cache: Cache) -> list[Entry]:
            cache.load()
            limits = select(cache, cache.catalog.mark(), within).clauses
            scores = cache.keywords.sharing_rarest(words, limits, count)
            sql = f"SELECT {ENTRY_COLUMNS}, id FROM pages WHERE id {IN_LIST}"
            rows = cache.catalog.rows(sql, [as_list(scores)])
            return list(map(entry_of, sorted(rows, key=lambda row: (-scores[row[-1]], row[0]))))

        found: list[Entry] = self._on_cache(search)
        return found

    def findings(self, paths: Iterable[str]) -> list[tuple[str, str, str]]:
        """The stored findings about these pages, each as (path, other page's path, text)."""
        return self._rows(_FINDINGS, [as_list(paths)])

    def keep(self, compared: Collection[Entry], findings: Collection[Finding]) -> None:
        """Store the findings, and mark the pages as compared.

        Raises `Busy` rather than wait for the catalog's writer: the work can be done again."""

        def write(cache: Cache) -> None:
            with cache.catalog.transaction_if_free() as db:
                db.executemany(_DONE, [(entry.path, entry.revision) for entry in compared])
                for one, other, text in findings:
                    for a, b in ((one, other), (other, one)):
                        db.execute(_KEEP, (text, a.path, a.revision, b.path, b.revision))

        self._on_cache(write)

    def _rows(self, sql: str, values: Sequence[object]) -> list[Any]:
        rows: list[Any] = self._on_cache(lambda cache: cache.catalog.rows(sql, values))
        return rows
