"""A wiki's index: it reconciles itself with the disk, and rebuilds itself when damaged."""

import contextlib
import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lorewell_indexer.database import is_mistake
from lorewell_indexer.errors import LorewellError, NotFound
from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.catalog import Mark
from lorewell_indexer.index.comparisons import Comparisons
from lorewell_indexer.index.finder import Matches, find
from lorewell_indexer.index.folder import Folder
from lorewell_indexer.index.lookup import IN_LIST, Filter, Lookup, as_list
from lorewell_indexer.index.records import Record
from lorewell_indexer.index.spare_folder import can_hold_index, spare_folder
from lorewell_indexer.index.updating import Progress as Progress
from lorewell_indexer.index.updating import follow_sources
from lorewell_indexer.locks import Busy, locked
from lorewell_indexer.search.analysis import analysed
from lorewell_indexer.search.keywords import Damaged
from lorewell_indexer.search.query import Query, Term, Terms
from lorewell_indexer.wiki.mounts import Mounts, is_mounted, mount_of
from lorewell_indexer.wiki.sources import Source

if TYPE_CHECKING:
    from lorewell_indexer.index.meaning import Mapper, Meaning
    from lorewell_indexer.search.encoder import Encoder, Vector

T = TypeVar("T")
Version = tuple[Path, Mark]  # a build of the catalog, and how far it has come
log = logging.getLogger(__name__)
EMBEDDING_BATCH = 48
_MAX_HINTS = 500
_ATTEMPTS = 5
_CATCH_UP_SECONDS = 0.5
_LOCK_SECONDS = 600
_DAMAGE = (Damaged, sqlite3.DatabaseError, FileNotFoundError, NotADirectoryError)


class _Holding(threading.local):
    lock = False  # so that the thread which has the index lock can take it again


class Index:
    """The index of a wiki's folder and of the pages that `mounts` adds. It is stored in `home`."""

    def __init__(
        self,
        root: Path,
        home: Path,
        ignored: Callable[[], list[str]] = list,
        mounts: Source | None = None,
    ) -> None:
        self.root = root
        self.folder = Folder(root, ignored)
        self._mounts = mounts or Mounts(root)
        self._mounted: set[str] = set()  # those that this process has asked for
        self.home = home if can_hold_index(home) else spare_folder(home)
        self.lookup = Lookup(self._rows)
        self.comparisons = Comparisons(self._healing, self._catch_up_keywords)
        self.scan_seconds = 0.0
        self.is_minor: Callable[[str], bool] = lambda _: False  # such a folder is embedded last
        self._cache: Cache | None = None
        self._meanings: dict[str, Meaning] = {}
        self._holding = _Holding()
        self._renewal = object()
        self._snapshot: tuple[object, Version] = (None, (Path(), Mark()))

    def version(self) -> Version:
        """The catalog's build and mark, as of the last snapshot."""
        renewal = self._renewal
        taken_for, version = self._snapshot
        if taken_for is not renewal:
            version = self._healing(lambda cache: (cache.folder, cache.catalog.mark()))
            self._snapshot = (renewal, version)
        return version

    def renew_snapshot(self) -> None:
        """Make `version` see other processes' changes. It always sees this process's own."""
        self._renewal = object()

    def changed_since(self, version: Version) -> set[str] | None:
        """The paths that have changed, or None if any may have."""
        build, mark = version
        return self._healing(lambda c: c.catalog.changed_since(mark) if c.folder == build else None)

    def is_complete(self) -> bool:
        """Whether the whole wiki has been read at least once."""
        return self._healing(lambda cache: cache.catalog.is_scanned(), fills=False)

    def refresh(
        self,
        paths: Collection[str] | None = None,
        progress: Progress | None = None,
        keywords: bool = True,
    ) -> list[str]:
        """Reindex these files and folders, or the whole wiki. Returns the paths that changed.

        A mount is read only when a path in it is named, and then as a whole. Without `keywords`,
        the keyword index is left for the next refresh or search to update."""
        if not self.root.is_dir():
            raise NotFound(
                f"The wiki folder {self.root} is missing. Restore it, or run `lorewell init`."
            )
        own = [""] if paths is None else [path for path in paths if not is_mounted(path)]
        mounts = set(map(mount_of, paths or ())) - {""}
        self._mounted |= mounts
        is_everywhere = "" in own or len(own) > _MAX_HINTS
        places = [*([""] if is_everywhere else own), *mounts]
        changed = self._healing(
            lambda cache: self._reconcile(cache, places, progress, keywords), fills=False
        )
        self.renew_snapshot()
        return changed

    def follow_mount(self, mount: str) -> list[str]:
        """Refresh a mount, unless a first scan that will read it is under way or due."""
        self._mounted.add(mount)
        with contextlib.suppress(*_DAMAGE, OSError):
            if not self._current().catalog.is_scanned():
                return []
        return self.refresh([mount])

    def forget(self, paths: Collection[str]) -> None:
        """Drop these pages, so that the next refresh reads them again though they are unchanged."""

        def drop(cache: Cache) -> None:
            with self._lock():
                cache.catalog.store(map(Record, paths))
                cache.catch_up()

        self._healing(drop)
        self.renew_snapshot()

    def rebuild(self, progress: Progress | None = None) -> None:
        with self._lock():
            self._cache = Cache.create(self.home)
            self.refresh(progress=progress)

    def drop_vectors(self) -> None:
        shutil.rmtree(self.home / "vectors", ignore_errors=True)

    def meaning(self, encoder: "Encoder") -> "Meaning":
        from lorewell_indexer.index.meaning import Meaning

        if (meaning := self._meanings.get(encoder.fingerprint)) is None:
            meaning = Meaning(encoder, self.home / "vectors", self._current)
            self._meanings = {encoder.fingerprint: meaning}
        return meaning

    def embed(
        self, encoder: "Encoder", wait: float, each: "Mapper" = map, most: int = EMBEDDING_BATCH
    ) -> int:
        """Embed a batch of waiting passages, and say how many there were.

        Only one process does so at a time. Raises `Busy` if another keeps it for `wait` seconds.
        """
        self.home.mkdir(parents=True, exist_ok=True)
        with locked(self.home / "embedding.lock", wait):
            return self._healing(lambda _: self.meaning(encoder).embed(most, each, self.is_minor))

    def embedded(self, encoder: "Encoder") -> tuple[int, int]:
        return self._healing(lambda _: self.meaning(encoder).progress())

    def page_vector(self, encoder: "Encoder", path: str) -> "Vector | None":
        found = self._rows("SELECT id FROM pages WHERE path = ?", [path])
        return self.meaning(encoder).page_vector(found[0][0]) if found else None

    def frequencies(self, tokens: Collection[str]) -> dict[str, int]:
        """How many pages hold each token."""

        def count(cache: Cache) -> dict[str, int]:
            cache.load()
            frequency = cache.keywords.vocabulary().frequency
            return {token: frequency(token) for token in tokens}

        return self._healing(count)

    def holding(self, phrase: str) -> frozenset[str]:
        """The paths of all the pages that have this word, or these words in a row."""
        tokens = analysed(phrase)[0].split()

        def paths(cache: Cache) -> frozenset[str]:
            cache.load()
            count = cache.keywords.vocabulary().frequency(tokens[0])
            terms = Terms([Term({tokens[0]: 1.0}, 1.0)], [tokens], [], False)
            pages = [page for page, *_ in cache.keywords.pages(terms, [], count)] if count else []
            sql = f"SELECT path FROM pages WHERE id {IN_LIST}"
            return frozenset(path for (path,) in cache.catalog.rows(sql, [as_list(pages)]))

        return self._healing(paths) if tokens else frozenset()

    def search(
        self,
        query: Query,
        within: Filter,
        limit: int,
        encoder: "Encoder | None" = None,
        *,
        vector: "Vector | None" = None,
        now: float | None = None,
    ) -> Matches:
        """The best pages, each as it is on the disk now. `vector` replaces the query's own."""
        meaning = self.meaning(encoder) if encoder else None

        def attempt(cache: Cache) -> Matches:
            self._catch_up_keywords(cache, cache.catalog.mark())
            return find(cache, query, within, limit, meaning, vector, now)

        matches = self._healing(attempt)
        stale = [
            m.entry.path for m in matches.found if self._signature(m.entry.path) != m.signature
        ]
        if stale and self.refresh(stale):
            matches = self._healing(attempt)
            matches.found[:] = [m for m in matches.found if self._signature(m.entry.path)]
        return matches

    def _catch_up_keywords(self, cache: Cache, wanted: Mark) -> None:
        """Apply the catalog's changes up to `wanted` to Tantivy. Stop trying after 0.5 s.

        Its writer may be busy or dead. This waits for no later change, or under a stream of them
        each reader would commit.
        """
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while not cache.catalog.indexed().covers(wanted) and time.monotonic() < deadline:
            with contextlib.suppress(Busy), self._lock(wait=0.005):
                if not cache.catalog.indexed().covers(wanted):
                    cache.catch_up()

    def _source(self, path: str) -> Source:
        return self._mounts if is_mounted(path) else self.folder

    def _signature(self, path: str) -> int | None:
        try:
            return self._source(path).signature(path)
        except OSError:
            return None

    def _reconcile(
        self,
        cache: Cache,
        places: Collection[str],
        progress: Progress | None,
        keywords: bool = True,
    ) -> list[str]:
        """Update the catalog from the disk at these places, and then the keyword index."""
        if cache.catalog.is_scanned():
            changed = follow_sources(cache, self._source, places, progress, self._timed)
            if keywords and cache.is_behind():
                with self._lock():
                    cache.catch_up()
            return changed
        with self._lock():  # One process makes the first scan, and the others wait for it.
            everywhere = ["", *self._mounted.copy()]
            changed = follow_sources(cache, self._source, everywhere, progress, self._timed)
            cache.catch_up()
            cache.catalog.set_scanned()
        return changed

    def _timed(self, seconds: float) -> None:
        self.scan_seconds = seconds

    def _rows(self, sql: str, values: Sequence[object]) -> list[Any]:
        return self._healing(lambda cache: cache.catalog.rows(sql, values))

    def _healing(self, action: Callable[[Cache], T], fills: bool = True) -> T:
        """Run the action, and retry on a rebuilt index, in a spare folder if need be."""
        for attempt in range(1, _ATTEMPTS + 1):
            cache = None
            try:
                cache = self._current()
                return action(cache)
            except (*_DAMAGE, OSError) as error:
                if is_mistake(error):
                    raise
                if attempt == _ATTEMPTS:
                    raise LorewellError(
                        f"The index in {self.home} cannot be built: {error}. Check that disk."
                    ) from error
                # A build that runs out of room frees it again, so the disk may not look full.
                if attempt == _ATTEMPTS - 1 or not can_hold_index(self.home):
                    self.home = spare_folder(self.home)
                    self._cache = None
                    self._meanings = {}
                elif not isinstance(error, _DAMAGE):
                    continue
                with contextlib.suppress(*_DAMAGE, OSError):  # The next attempt will tell.
                    self._replace(cache, error, fills)
        raise AssertionError

    def _current(self) -> Cache:
        cache = self._cache
        if cache is None or not cache.is_current():
            cache = Cache.open(self.home)
            with contextlib.suppress(Busy), self._lock(wait=0):
                cache.verify()
            self._cache = cache
        return cache

    def _replace(self, failed: Cache | None, cause: Exception, fills: bool) -> None:
        with self._lock():
            if failed is None or not failed.is_current():
                with contextlib.suppress(*_DAMAGE):
                    self._current()  # Another process has built it meanwhile.
                    return
            log.info("Building the index afresh: %s", cause)
            self._cache = Cache.create(self.home)
            self.renew_snapshot()
            if fills and self.root.is_dir():
                with contextlib.suppress(*_DAMAGE):
                    self._reconcile(self._cache, [""], None)

    @contextlib.contextmanager
    def _lock(self, wait: float = _LOCK_SECONDS) -> Iterator[None]:
        if self._holding.lock:
            yield
            return
        self.home.mkdir(parents=True, exist_ok=True)
        with locked(self.home, wait):
            self._holding.lock = True
            try:
                yield
            finally:
                self._holding.lock = False
