"""The SQLite record of every page as it was last read. The other indexes follow it.

Each version of a page gets a new, higher id, and `removed` logs the ids that are gone. So a
follower needs only two numbers, a `Mark`, to know what it has missed.
"""

import contextlib
import json
import sqlite3
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lorewell_indexer.database import Database
from lorewell_indexer.search.passages import header_text, passage_key, passage_spans
from lorewell_indexer.wiki.links import body_links, find_links
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import fold, parent, stem

# The header keys that pages can be looked up by, beside name, title, alias, tag, type and link.
WORD_KEYS = (
    *("id", "status", "tier", "expires", "priority", "flag", "origin", "session", "check_until"),
)
LIST_KEYS = ("files", "entities", "contradicts", "supersedes")
_KEPT_REMOVALS = 20_000
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, folder TEXT, signature INTEGER,
    title TEXT, fields TEXT, revision TEXT, modified REAL, problem TEXT,
    created REAL, updated REAL, size INTEGER, keys BLOB
);
CREATE INDEX pages_by_folder ON pages (folder, updated);
CREATE INDEX pages_by_time ON pages (updated, folder);
CREATE INDEX pages_with_problems ON pages (problem) WHERE problem != '';
CREATE TABLE texts (id INTEGER PRIMARY KEY, about TEXT, body TEXT, spans BLOB, links TEXT);
CREATE TABLE facts (key TEXT, value TEXT, page INTEGER, PRIMARY KEY (key, value, page))
    WITHOUT ROWID;
CREATE INDEX facts_by_page ON facts (page);
CREATE TABLE removed (number INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER);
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


class Catalog(Database):
    def __init__(self, file: Path, create: bool = False) -> None:
        super().__init__(file, synchronous="OFF")  # It is a cache.
        if create:
            with contextlib.closing(sqlite3.connect(file)) as db:
                db.executescript(_SCHEMA)

    def mark(self) -> Mark:
        return Mark(*self.rows(_MARK)[0])

    def removed_since(self, mark: Mark) -> list[int] | None:
        """None when the log no longer reaches back that far."""
        found = self.rows("SELECT number, page FROM removed WHERE number > ?", [mark.removal])
        return None if found and found[0][0] != mark.removal + 1 else [page for _, page in found]

    def signatures(self, path: str = "") -> dict[str, int]:
        """Of the pages at or under a path."""
        sql = "SELECT path, signature FROM pages"
        if not path:
            return dict(self.rows(sql))
        under = " WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')"
        return dict(self.rows(sql + under, [path]))

    def store(self, pages: Iterable[tuple[Page, int]], gone: Iterable[str]) -> list[str]:
        """Record pages with their signatures, and return the paths whose content changed."""
        changed = []
        with self.transaction() as db:
            for page, signature in pages:
                same = db.execute(
                    "UPDATE pages SET signature = ? WHERE (path, revision, problem) = (?, ?, ?)",
                    (signature, page.path, page.revision, page.problem),
                )
                if not same.rowcount:
                    changed.append(page.path)
                    _remove(db, page.path)
                    _insert(db, page, signature)
            for path in gone:
                changed.append(path)
                _remove(db, path)
        return changed

    def indexed(self) -> Mark:
        """How far the keyword index has followed."""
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


def passages_of(about: str, body: str, spans: bytes) -> list[str]:
    text, offsets = about + body, array("I", spans)
    return [text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]


def _remove(db: sqlite3.Connection, path: str) -> None:
    for old in db.execute("SELECT id FROM pages WHERE path = ?", [path]).fetchall():
        db.execute("DELETE FROM pages WHERE id = ?", old)
        db.execute("DELETE FROM texts WHERE id = ?", old)
        db.execute("DELETE FROM facts WHERE page = ?", old)
        db.execute("INSERT INTO removed (page) VALUES (?)", old)


def _insert(db: sqlite3.Connection, page: Page, signature: int) -> None:
    about = header_text(page)
    text = about + page.body
    spans = passage_spans(text)
    keys = b"".join(passage_key(page.title, text[start:end]) for start, end in spans)
    number = db.execute(
        "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(page.path, parent(page.path), signature, page.title, json.dumps(page.fields)),
            *(page.revision, page.modified, page.problem, page.created, page.updated),
            *(len(page.body), keys),
        ),
    ).lastrowid
    header = page.text[: len(page.text) - len(page.body)]
    links = find_links(page.text) if "[[" in header or "](" in header else body_links(page.body)
    targets = list(dict.fromkeys((link.target, link.wiki, link.key) for link in links))
    offsets = array("I", (offset for span in spans for offset in span)).tobytes()
    db.execute(
        "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
        (number, about, page.body, offsets, json.dumps(targets) if targets else ""),
    )
    facts = _facts(page)
    # The part before a colon may name a project rather than the page.
    facts += [("link", n) for link in links for n in {link.name, link.name.rpartition(":")[2]}]
    db.executemany("INSERT INTO facts VALUES (?, ?, ?)", [(*fact, number) for fact in set(facts)])


def _facts(page: Page) -> list[tuple[str, str]]:
    fields = page.fields
    facts = [("name", stem(page.path)), ("title", page.title), ("type", page.type)]
    facts += [("alias", alias) for alias in fields.aliases]
    facts += [("tag", tag) for tag in fields.tags]
    facts += [(key, fields.text(key)) for key in WORD_KEYS if key in fields]
    facts += [(key, item) for key in LIST_KEYS if key in fields for item in fields.each(key)]
    if page.pinned:
        facts.append(("pinned", "true"))
    return [(key, fold(value)) for key, value in facts if value]
