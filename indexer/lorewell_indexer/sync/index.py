"""A wiki's index: it reconciles itself with the disk, and rebuilds itself when damaged."""

import contextlib
import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lorewell_indexer.database import is_mistake
from lorewell_indexer.errors import LorewellError, NotFound
from lorewell_indexer.locks import Busy, locked
from lorewell_indexer.search.analysis import analysed
from lorewell_indexer.search.keywords import Damaged
from lorewell_indexer.search.query import Query, Term, Terms
from lorewell_indexer.sync.cache import Cache
from lorewell_indexer.sync.catalog import Mark
from lorewell_indexer.sync.comparisons import Comparisons
from lorewell_indexer.sync.finder import Matches, find
from lorewell_indexer.sync.lookup import IN_LIST, Filter, Lookup, as_list
from lorewell_indexer.sync.readers import read_records
from lorewell_indexer.sync.records import Record, mounted_record
from lorewell_indexer.sync.room import can_hold_index, spare_folder
from lorewell_indexer.sync.scan import scan
from lorewell_indexer.wiki.ignoring import listed_rules
from lorewell_indexer.wiki.mounts import Mounts, is_mounted, mount_of
from lorewell_indexer.wiki.paths import ignores_case

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder, Vector
    from lorewell_indexer.sync.meaning import Mapper, Meaning

T = TypeVar("T")
Version = tuple[Path, Mark]  # a build of the catalog, and how far it has come
Progress = Callable[[int, int], None]
log = logging.getLogger(__name__)
_BATCH = 1000
_MAX_HINTS = 500
_ATTEMPTS = 5
_VERSION_SECONDS = 0.005
_LEVEL_SECONDS = 0.5
_LOCK_SECONDS = 600
_DAMAGE = (Damaged, sqlite3.DatabaseError, FileNotFoundError, NotADirectoryError)


class _Holding(threading.local):
    lock = False
    version: Version = (Path(), Mark())
    version_lapses = 0.0


class Index:
    """`ignored` gives the patterns, as in a `.gitignore`, of what is to be left out."""

    def __init__(
        self,
        root: Path,
        home: Path,
        ignored: Callable[[], list[str]] = list,
        mounts: Mounts | None = None,
    ) -> None:
        self.root = root
        self._mounts = mounts or Mounts(root)
        self._mounted: set[str] = set()  # those that this process has asked for
        self._ignored = ignored
        self.closed: list[str] = []  # folders that may not be read
        self.home = home if can_hold_index(home) else spare_folder(home)
        self.lookup = Lookup(self._rows)
        self.comparisons = Comparisons(self._healing, self._level)
        self.misnamed: list[str] = []  # files whose names are not UTF-8
        self.scan_seconds = 0.0
        self.is_minor: Callable[[str], bool] = lambda _: False  # such a folder is embedded last
        self._cache: Cache | None = None
        self._meanings: dict[str, Meaning] = {}
        self._holding = _Holding()

    def version(self) -> Version:
        """Differs after any change to the catalog, by any process.

        A request asks this dozens of times, so the answer is kept for a moment.
        """
        if time.monotonic() >= self._holding.version_lapses:
            self._holding.version = self._healing(
                lambda cache: (cache.folder, cache.catalog.mark())
            )
            self._holding.version_lapses = time.monotonic() + _VERSION_SECONDS
        return self._holding.version

    def changed_since(self, version: Version) -> set[str] | None:
        """The paths that have changed, or None if any may have."""
        build, mark = version
        return self._healing(lambda c: c.catalog.changed_since(mark) if c.folder == build else None)

    def look_again(self) -> None:
        """Make the next `version` exact."""
        self._holding.version_lapses = 0.0

    def is_complete(self) -> bool:
        """Whether the whole wiki has been read at least once."""
        return self._healing(lambda cache: cache.catalog.is_scanned(), fills=False)

    def refresh(
        self,
        paths: Collection[str] | None = None,
        progress: Progress | None = None,
        keywords: bool = True,
    ) -> list[str]:
        """Match the disk at these files and folders, or in the whole wiki. Returns what changed.

        A mount is read only when a path in it is named, and then as a whole. Without `keywords`,
        that index is left for the next refresh or search to bring level.
        """
        if not self.root.is_dir():
            raise NotFound(
                f"The wiki folder {self.root} is missing. Restore it, or run `lorewell init`."
            )
        own = [""] if paths is None else [path for path in paths if not is_mounted(path)]
        mounts = set(map(mount_of, paths or ())) - {""}
        self._mounted |= mounts
        places = [*([""] if len(own) > _MAX_HINTS else own), *mounts]
        changed = self._healing(
            lambda cache: self._reconcile(cache, places, progress, keywords), fills=False
        )
        self.look_again()
        return changed

    def follow_mount(self, mount: str) -> list[str]:
        """As `refresh`, but it leaves the mount to a first scan that is under way or due."""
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
        self.look_again()

    def rebuild(self, progress: Progress | None = None) -> None:
        with self._lock():
            self._cache = Cache.create(self.home)
            self.refresh(progress=progress)

    def drop_vectors(self) -> None:
        shutil.rmtree(self.home / "vectors", ignore_errors=True)

    def meaning(self, encoder: "Encoder") -> "Meaning":
        from lorewell_indexer.sync.meaning import Meaning

        if (meaning := self._meanings.get(encoder.fingerprint)) is None:
            meaning = Meaning(encoder, self.home / "vectors", self._current)
            self._meanings = {encoder.fingerprint: meaning}
        return meaning

    def embed(self, encoder: "Encoder", most: int, each: "Mapper" = map) -> int:
        """Embed up to `most` waiting passages, and say how many there were."""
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
            self._level(cache, cache.catalog.mark())
            return find(cache, query, within, limit, meaning, vector, now)

        matches = self._healing(attempt)
        stale = [
            m.entry.path for m in matches.found if self._signature(m.entry.path) != m.signature
        ]
        if stale and self.refresh(stale):
            matches = self._healing(attempt)
            matches.found[:] = [m for m in matches.found if self._signature(m.entry.path)]
        return matches

    def _level(self, cache: Cache, wanted: Mark) -> None:
        """Have the keyword index come so far, if that is quick. Its writer may be busy or dead.

        It waits for no later change, or under a stream of them each reader would commit.
        """
        deadline = time.monotonic() + _LEVEL_SECONDS
        while not cache.catalog.indexed().covers(wanted) and time.monotonic() < deadline:
            with contextlib.suppress(Busy), self._lock(wait=0.005):
                if not cache.catalog.indexed().covers(wanted):
                    cache.catch_up()

    def _signature(self, path: str) -> int | None:
        try:
            return self._mounts.signature(path)
        except OSError:
            return None

    def _reconcile(
        self,
        cache: Cache,
        places: Collection[str],
        progress: Progress | None,
        keywords: bool = True,
    ) -> list[str]:
        first = not cache.catalog.is_scanned()
        everywhere = first or "" in places
        if everywhere:
            places = ["", *(self._mounted.copy() if first else filter(is_mounted, places))]
        started = time.monotonic()
        differing = self._differing(cache, places)
        if everywhere:
            self.scan_seconds = time.monotonic() - started
        if not differing and not cache.is_behind():
            if first:
                cache.catalog.set_scanned()
            return []
        asked = cache.catalog.mark()
        # The catalog has a lock of its own, so that a save need not wait for a commit of keywords.
        with self._lock() if keywords or first else contextlib.nullcontext():
            with locked(self.home / "catalog.lock", _LOCK_SECONDS):
                if not cache.is_current():
                    raise Damaged("the index was replaced")
                if cache.catalog.mark() != asked:  # The last holder may have done our work.
                    differing = self._differing(cache, places)
                changed = self._store(cache, differing, progress)
            if keywords:
                cache.catch_up()
            if first:
                cache.catalog.set_scanned()
        return changed

    def _store(
        self, cache: Cache, differing: list[tuple[str, bool]], progress: Progress | None
    ) -> list[str]:
        changed = cache.catalog.store(Record(path) for path, there in differing if not there)
        present = [path for path, there in differing if there]
        own = [path for path in present if not is_mounted(path)]
        mounted = (mounted_record(self._mounts, p) for p in present if is_mounted(p))
        with contextlib.closing(read_records(self.root, own)) as own_records:
            records = chain(own_records, mounted)
            for start in range(0, len(present), _BATCH):
                if progress:
                    progress(start, len(present))
                changed += cache.catalog.store(islice(records, _BATCH))
        return changed

    def _differing(self, cache: Cache, places: Collection[str]) -> list[tuple[str, bool]]:
        """The pages that the catalog has wrong, and whether each is on the disk."""
        found: dict[str, int] = {}
        known: dict[str, int] = {}
        patterns, closed = self._ignored(), set[str]()
        rules = listed_rules(patterns, ignores_case(self.root)) if patterns else None
        for place in filter(_is_text, places):
            found |= (
                self._mounts.scan(place)
                if is_mounted(place)
                else scan(self.root, place, rules, closed)
            )
            known |= cache.catalog.signatures(place)
        new = [path for path, seen in found.items() if known.get(path) != seen]
        if "" in places:
            self.closed = sorted(closed)
            self.misnamed = [path for path in new if not _is_text(path)]
        gone = [(path, False) for path in known if path not in found]
        return gone + [(path, True) for path in sorted(filter(_is_text, new))]

    def _rows(self, sql: str, values: Sequence[object]) -> list[Any]:
        return self._healing(lambda cache: cache.catalog.rows(sql, values))

    def _healing(self, action: Callable[[Cache], T], fills: bool = True) -> T:
        """Run the action, on a new build if the present one fails it, and elsewhere if need be."""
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
                    self.home, self._cache, self._meanings = spare_folder(self.home), None, {}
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


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= c <= "\udfff" for c in path)
