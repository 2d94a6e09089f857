"""The SQLite record of every page as it was last read. The other indexes follow it.

Each version of a page gets a new, higher id, and `removed` logs the ids that are gone. So a
follower needs only two numbers, a `Mark`, to know what it has missed.
"""

import contextlib
import json
import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from lorewell_indexer.database import Database
from lorewell_indexer.index.records import Record
from lorewell_indexer.wiki.mounts import IS_OWN

_KEPT_REMOVALS = 20_000
_FEW_CHANGES = 500
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature INTEGER, revision TEXT,
    problem TEXT, folder TEXT, title TEXT, fields TEXT, modified REAL,
    created REAL, updated REAL, size INTEGER, keys BLOB, body_tags TEXT, compared INTEGER
);
CREATE INDEX pages_by_folder ON pages (folder, updated, path);
CREATE INDEX pages_by_time ON pages (updated, folder, path);
CREATE INDEX pages_with_problems ON pages (problem) WHERE problem != '';
CREATE INDEX pages_to_compare ON pages (folder, path) WHERE NOT compared;
CREATE TABLE texts (
    id INTEGER PRIMARY KEY, about TEXT, body TEXT, spans BLOB, links TEXT, tokens TEXT
);
CREATE TABLE facts (key TEXT, value TEXT, page INTEGER, PRIMARY KEY (key, value, page))
    WITHOUT ROWID;
CREATE INDEX facts_by_page ON facts (page);
CREATE TABLE findings (page INTEGER, other INTEGER, finding TEXT, PRIMARY KEY (page, other))
    WITHOUT ROWID;
CREATE INDEX findings_by_other ON findings (other);
CREATE TABLE removed (number INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER, path TEXT);
CREATE TABLE progress (page INTEGER, removal INTEGER, passages INTEGER, scanned INTEGER);
INSERT INTO progress VALUES (0, 0, 0, 0);
"""
_MARK = """
SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'pages'), 0),
       coalesce((SELECT max(number) FROM removed), 0)
"""


class Mark(NamedTuple):
    page: int = 0
    removal: int = 0

    def covers(self, other: "Mark") -> bool:
        return self.page >= other.page and self.removal >= other.removal


class Catalog(Database):
    def __init__(self, file: Path, create: bool = False) -> None:
        super().__init__(file, synchronous="OFF")  # It is a cache.
        if create:
            with contextlib.closing(sqlite3.connect(file)) as db:
                db.executescript(_SCHEMA)

    def mark(self) -> Mark:
        return Mark(*self.rows(_MARK)[0])

    def removed_since(self, mark: Mark) -> list[int] | None:
        """The ids of the pages removed since the mark. None if the log no longer goes that far."""
        found = self.rows("SELECT number, page FROM removed WHERE number > ?", [mark.removal])
        return None if found and found[0][0] != mark.removal + 1 else [page for _, page in found]

    def changed_since(self, mark: Mark) -> set[str] | None:
        """The paths that were written or removed. None when there are too many to be of use."""
        sql = """SELECT path FROM pages WHERE id > ?
                 UNION ALL SELECT path FROM removed WHERE number > ? LIMIT ?"""
        found = self.rows(sql, [*mark, _FEW_CHANGES])
        return {path for (path,) in found} if len(found) < _FEW_CHANGES else None

    def signatures(self, path: str = "") -> dict[str, int]:
        """The file signature of each page at or under a path, or of every unmounted page."""
        sql = "SELECT path, signature FROM pages"
        if not path:
            return dict(self.rows(f"{sql} WHERE {IS_OWN}"))
        under = " WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')"
        return dict(self.rows(sql + under, [path]))

    def revisions(self, paths: Collection[str]) -> dict[str, str]:
        sql = "SELECT path, revision FROM pages WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self.rows(sql, [json.dumps(list(paths))]))

    def store(self, records: Iterable[Record]) -> list[str]:
        """Write the records to the catalog, and return the paths whose content changed."""
        changed = []
        with self.transaction() as db:
            for record in records:
                sql = "SELECT id, revision, problem FROM pages WHERE path = ?"
                old = db.execute(sql, [record.path]).fetchone()
                if old and record.page and old[1:] == (record.revision, record.problem):
                    db.execute(
                        "UPDATE pages SET signature = ? WHERE id = ?", (record.signature, old[0])
                    )
                    continue
                changed.append(record.path)
                if old:
                    _remove(db, old[0], record.path)
                if record.page:
                    _insert(db, record)
        return changed

    def indexed(self) -> Mark:
        """The mark up to which the keyword index has applied the catalog's changes."""
        return Mark(*self.rows("SELECT page, removal FROM progress")[0])

    def set_indexed(self, mark: Mark, passages: int) -> None:
        with self.transaction() as db:
            db.execute("UPDATE progress SET page = ?, removal = ?, passages = ?", (*mark, passages))
            db.execute("DELETE FROM removed WHERE number < ?", [mark.removal - _KEPT_REMOVALS])

    def set_scanned(self) -> None:
        self.rows("UPDATE progress SET scanned = 1")

    def is_scanned(self) -> bool:
        """Whether the whole wiki has been read at least once."""
        return bool(self.rows("SELECT scanned FROM progress")[0][0])


def _remove(db: sqlite3.Connection, page: int, path: str) -> None:
    db.execute("DELETE FROM pages WHERE id = ?", [page])
    db.execute("DELETE FROM texts WHERE id = ?", [page])
    db.execute("DELETE FROM facts WHERE page = ?", [page])
    db.execute("DELETE FROM findings WHERE page = ?1 OR other = ?1", [page])
    db.execute("INSERT INTO removed (page, path) VALUES (?, ?)", [page, path])


def _insert(db: sqlite3.Connection, record: Record) -> None:
    values = (*record[:4], *record.page, False)
    number = db.execute(f"INSERT INTO pages VALUES (NULL{', ?' * len(values)})", values).lastrowid
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", (number, *record.text))
    db.executemany("INSERT INTO facts VALUES (?, ?, ?)", [(*fact, number) for fact in record.facts])
