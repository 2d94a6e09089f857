"""How often and how lately each page was used on this machine. Reading never rewrites a page."""

from collections.abc import Iterable
from dataclasses import dataclass

from lorewell.memory.core import Memory
from lorewell_indexer.sync.lookup import IN_LIST, as_list
from lorewell_indexer.wiki.page import Entry

_SCHEMA = """
CREATE TABLE IF NOT EXISTS uses (
    page TEXT PRIMARY KEY, count INTEGER DEFAULT 0, last REAL DEFAULT 0, salience REAL DEFAULT 1
)"""


@dataclass(frozen=True)
class Use:
    count: int = 0
    last: float = 0.0
    salience: float = 1.0  # moved by feedback


def page_key(entry: Entry) -> str:
    """An id outlives a move."""
    return entry.fields.text("id") or entry.path


def record_use(memory: Memory, entries: Iterable[Entry]) -> None:
    """For pages that an agent asked for or was given because they were relevant."""
    rows = [(page_key(entry), memory.now()) for entry in entries]
    if rows:
        with memory.wiki.state.using(_SCHEMA).transaction() as db:
            db.executemany(
                """INSERT INTO uses (page, count, last) VALUES (?, 1, ?)
                   ON CONFLICT DO UPDATE SET count = count + 1, last = excluded.last""",
                rows,
            )


def uses(memory: Memory, entries: Iterable[Entry]) -> dict[str, Use]:
    """By path, for every entry."""
    keys = {entry.path: page_key(entry) for entry in entries}
    sql = f"SELECT page, count, last, salience FROM uses WHERE page {IN_LIST}"
    rows = memory.wiki.state.using(_SCHEMA).rows(sql, [as_list(keys.values())])
    known = {key: Use(*rest) for key, *rest in rows}
    return {path: known.get(key, Use()) for path, key in keys.items()}
