"""Updates the catalog from its sources. Pages are parsed before its lock is taken."""

import time
from collections import deque
from collections.abc import Callable, Collection

from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.folder import is_text
from lorewell_indexer.index.records import Record, read_record
from lorewell_indexer.locks import locked
from lorewell_indexer.search.keywords import Damaged
from lorewell_indexer.wiki.sources import Source

Progress = Callable[[int, int], None]
SourceOf = Callable[[str], Source]
_BATCH_PAGES = 1000
_BATCH_CHARS = 4_000_000
_LOCK_SECONDS = 600


def follow_sources(
    cache: Cache,
    source_of: SourceOf,
    places: Collection[str],
    progress: Progress | None,
    on_whole_scan: Callable[[float], None],
) -> list[str]:
    """Update the catalog at these places, and return the paths whose content changed.

    `on_whole_scan` is told how long a scan of the whole wiki took."""
    catalog = cache.catalog
    mark = catalog.mark()
    started = time.monotonic()
    gone, unread = _differences(cache, source_of, places)
    if "" in places:
        on_whole_scan(time.monotonic() - started)
    waiting = deque(unread)
    changed: list[str] = []
    while gone or waiting:
        if progress and waiting:
            progress(len(unread) - len(waiting), len(unread))
        before = catalog.revisions([waiting[n] for n in range(min(len(waiting), _BATCH_PAGES))])
        records = _read_batch(source_of, waiting)
        with locked(cache.folder.parent / "catalog.lock", _LOCK_SECONDS):
            if not cache.is_current():
                raise Damaged("the index was replaced")
            if gone and catalog.mark() != mark:  # Another writer may have brought one back.
                gone, _ = _differences(cache, source_of, places)
            # Where another writer has stored a third version, ours may be the older one.
            now = catalog.revisions([record.path for record in records])
            overtaken = {
                record.path
                for record in records
                if now.get(record.path) not in (before.get(record.path), record.revision)
            }
            fresh = [record for record in records if record.path not in overtaken]
            changed += catalog.store([*map(Record, gone), *fresh])
        gone = []
        waiting.extend(overtaken)
    return changed


def _differences(
    cache: Cache, source_of: SourceOf, places: Collection[str]
) -> tuple[list[str], list[str]]:
    """The pages that are gone, and those that are new or have changed."""
    found: dict[str, int] = {}
    known: dict[str, int] = {}
    for place in filter(is_text, places):
        found |= source_of(place).scan(place)
        known |= cache.catalog.signatures(place)
    unread = (path for path, seen in found.items() if known.get(path) != seen)
    return [path for path in known if path not in found], sorted(filter(is_text, unread))


def _read_batch(source_of: SourceOf, waiting: deque[str]) -> list[Record]:
    records: list[Record] = []
    chars = 0
    while waiting and len(records) < _BATCH_PAGES and chars < _BATCH_CHARS:
        path = waiting.popleft()
        records.append(read_record(source_of(path), path))
        chars += sum(len(value) for value in records[-1].text if isinstance(value, str))
    return records
