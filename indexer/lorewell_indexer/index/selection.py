"""Resolves a filter against the catalog into page ids, folders and Tantivy clauses."""

from dataclasses import dataclass
from functools import lru_cache

from tantivy import Occur, Query

from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.catalog import Mark
from lorewell_indexer.index.lookup import IN_LIST, Filter, Lookup, as_list
from lorewell_indexer.wiki.mounts import is_mounted, mount_of


@dataclass(frozen=True, eq=False)
class Selection:
    folders: frozenset[str] | None
    only: list[int] | None
    hidden: list[int]
    clauses: list[tuple[Occur, Query]]
    apart: frozenset[str]  # the folders of the mounts that it has no part in


@lru_cache(maxsize=8)
def select(cache: Cache, mark: Mark, within: Filter) -> Selection:
    """Resolve a filter to a `Selection`. `mark` only serves to expire the cached result."""
    rows = cache.catalog.rows
    among = cache.keywords.among
    every = set(Lookup(rows).folders())
    mounts = {"", *map(mount_of, within.folders or ())}
    apart = frozenset(f for f in every if is_mounted(f) and mount_of(f) not in mounts)
    folders = frozenset(every - apart) if within.folders is None and apart else within.folders
    if within.is_narrow:
        tests, values = within.sql()
        only = [page for (page,) in rows(f"SELECT id FROM pages WHERE {tests}", values)]
        return Selection(None, only, [], [(Occur.Must, among("page", only))], apart)
    found = rows(f"SELECT id FROM pages WHERE path {IN_LIST}", [as_list(within.hidden)])
    hidden = [page for (page,) in found]
    clauses = [(Occur.MustNot, among("page", hidden))] if hidden else []
    if folders is not None:
        others = every - folders
        if len(others) > len(folders):
            clauses.append((Occur.Must, among("folder", folders)))
        elif others:
            clauses.append((Occur.MustNot, among("folder", others)))
    return Selection(folders, None, hidden, clauses, apart)
