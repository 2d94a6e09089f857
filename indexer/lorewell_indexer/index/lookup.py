"""Questions that the catalog answers without reading any file."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.links import names_of
from lorewell_indexer.wiki.mounts import IS_OWN, mount_of
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold
from lorewell_indexer.wiki.resolver import Resolver

ENTRY_COLUMNS = "path, title, fields, revision, modified, problem, body_tags"
IN_LIST = "IN (SELECT value FROM json_each(?))"
_ORDERS = {"recent": "updated DESC, path", "created": "created DESC, path", "path": "path"}
_ORDERS |= {"modified": "modified DESC, path", "title": "title COLLATE NOCASE, path"}


@dataclass(frozen=True, slots=True)
class Filter:
    """Selects pages. Each item of `facts` is a key and its values, any one of which will do.

    Mounted pages count only where `folders` names their folders."""

    folders: frozenset[str] | None = None
    facts: tuple[tuple[str, tuple[str, ...]], ...] = ()
    only: frozenset[str] | None = None
    hidden: frozenset[str] = frozenset()
    since: float | None = None
    until: float | None = None

    @property
    def is_narrow(self) -> bool:
        """Whether it selects by more than `folders` and `hidden`."""
        return bool(self.facts) or (self.only, self.since, self.until) != (None, None, None)

    def sql(self) -> tuple[str, list[object]]:
        tests: list[str] = [IS_OWN if self.folders is None else "1"]
        values: list[object] = []
        lists = (("folder", self.folders), ("path", self.only), ("path NOT", self.hidden or None))
        for column, items in lists:
            if items is not None:
                tests.append(f"{column} {IN_LIST}")
                values.append(as_list(items))
        for key, wanted in self.facts:
            tests.append(f"id IN (SELECT page FROM facts WHERE key = ? AND value {IN_LIST})")
            values += [key, as_list(map(fold, wanted))]
        for test, moment in (("updated >= ?", self.since), ("updated <= ?", self.until)):
            if moment is not None:
                tests.append(test)
                values.append(moment)
        return " AND ".join(tests), values


def as_list(items: Iterable[object]) -> str:
    return json.dumps(list(items))


def entry_of(row: Sequence[Any]) -> Entry:
    fields = Fields(json.loads(row[2]))
    tags = tuple(row[6].split())
    return Entry(row[0], row[1], fields, row[3], row[4], row[5], body_tags=tags)


class Lookup:
    def __init__(self, rows: Callable[[str, Sequence[object]], list[Any]]) -> None:
        self._rows = rows

    def entry(self, path: str) -> Entry | None:
        return next(iter(self.entries([path])), None)

    def entries(self, paths: Iterable[str]) -> list[Entry]:
        sql = f"SELECT {ENTRY_COLUMNS} FROM pages WHERE path {IN_LIST} ORDER BY path"
        return [entry_of(row) for row in self._rows(sql, [as_list(paths)])]

    def listing(
        self, within: Filter, order: str = "recent", limit: int = -1, offset: int = 0
    ) -> list[Entry]:
        """List the filter's pages. `order` is recent, created, title, path or modified (mtime)."""
        tests, values = within.sql()
        chosen = f"SELECT id FROM pages WHERE {tests} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?"
        sql = f"SELECT {ENTRY_COLUMNS} FROM pages WHERE id IN ({chosen}) ORDER BY {_ORDERS[order]}"
        return [entry_of(row) for row in self._rows(sql, [*values, limit, offset])]

    def count(self, within: Filter) -> int:
        tests, values = within.sql()
        return int(self._rows(f"SELECT count(*) FROM pages WHERE {tests}", values)[0][0])

    def revisions(self, within: Filter) -> dict[str, str]:
        tests, values = within.sql()
        return dict(self._rows(f"SELECT path, revision FROM pages WHERE {tests}", values))

    def sizes(self, within: Filter) -> dict[str, int]:
        """The length of each body, in characters."""
        tests, values = within.sql()
        return dict(self._rows(f"SELECT path, size FROM pages WHERE {tests}", values))

    def bodies(self, paths: Iterable[str]) -> dict[str, str]:
        sql = f"SELECT path, body FROM pages JOIN texts USING (id) WHERE path {IN_LIST}"
        return dict(self._rows(sql, [as_list(paths)]))

    def paths_holding(self, text: str) -> list[str]:
        return [row[0] for row in self._rows("SELECT path FROM pages WHERE instr(path, ?)", [text])]

    def folders(self) -> list[str]:
        """Every folder that holds a page itself, found by hopping along the index."""
        sql = """
        WITH RECURSIVE hops(folder) AS (
            SELECT min(folder) FROM pages UNION ALL
            SELECT (SELECT min(folder) FROM pages WHERE folder > hops.folder)
            FROM hops WHERE folder IS NOT NULL
        ) SELECT folder FROM hops WHERE folder IS NOT NULL
        """
        return [folder for (folder,) in self._rows(sql, ())]

    def folder_counts(self, within: Filter) -> dict[str, int]:
        tests, values = within.sql()
        sql = f"SELECT folder, count(*) FROM pages WHERE {tests} GROUP BY folder"
        return dict(self._rows(sql, values))

    def value_counts(self, key: str, within: Filter) -> dict[str, int]:
        """How many pages have each value of a fact, commonest first."""
        tests, values = within.sql()
        sql = f"""SELECT facts.value, count(*) FROM facts JOIN pages ON id = page
                  WHERE key = ? AND {tests} GROUP BY 1 ORDER BY 2 DESC, 1"""
        return dict(self._rows(sql, [key, *values]))

    def problems(self) -> dict[str, str]:
        return dict(self._rows("SELECT path, problem FROM pages WHERE problem != ''", ()))

    def having(self, keys: Collection[str], *values: str) -> list[str]:
        """The pages with one of these values for one of these facts."""
        sql = f"""SELECT DISTINCT path FROM facts JOIN pages ON id = page
                  WHERE key {IN_LIST} AND facts.value {IN_LIST} ORDER BY path"""
        return [path for (path,) in self._rows(sql, [as_list(keys), as_list(map(fold, values))])]

    def facts(self, *keys: str) -> list[tuple[str, str]]:
        """Every (folded value, path) for these facts."""
        sql = f"SELECT facts.value, path FROM facts JOIN pages ON id = page WHERE key {IN_LIST}"
        return self._rows(sql, [as_list(keys)])

    def resolver(self, qualifiers: Mapping[str, str]) -> Resolver:
        def also_named(name: str) -> list[str]:
            """The pages with this alias, or else id, title or block id, on each side.

            A side is the wiki or one mount."""
            found: list[str] = []
            for key in ("alias", "id", "title", "block"):
                served = set(map(mount_of, found))
                found += (p for p in self.having([key], name) if mount_of(p) not in served)
            return found

        return Resolver(lambda name: self.having(["name"], name), also_named, qualifiers)

    def link_targets(self, paths: Iterable[str]) -> dict[str, list[tuple[str, bool, str]]]:
        """Each page's links as written: (target, is a wikilink, header key)."""
        sql = f"SELECT path, links FROM pages JOIN texts USING (id) WHERE path {IN_LIST}"
        found = self._rows(sql, [as_list(paths)])
        return {path: [tuple(link) for link in json.loads(ls)] for path, ls in found if ls}

    def mentioning(self, entries: Iterable[Entry]) -> list[str]:
        """The pages with a link that might lead to one of these."""
        names = {name for entry in entries for name in names_of(entry)}
        return self.having(["link"], *names)
