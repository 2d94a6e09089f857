"""How often and how lately each page was used on this machine. Reading never rewrites a page."""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell.memory.validity import tiers
from lorewell.memory.validity.tiers import Use as Use
from lorewell_indexer.index.lookup import IN_LIST, as_list
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry

USES_PER_PRIORITY = 10
_SELECT = f"SELECT * FROM uses WHERE page {IN_LIST}"


def page_key(entry: Entry) -> str:
    """Name a page by its id, which outlives a move, or else by its path."""
    if is_mounted(entry.path):  # A clone may borrow an id. Worktrees share the record.
        return f"team:{entry.fields.text('id') or entry.path}"
    return entry.fields.text("id") or entry.path


def record_use(memory: Memory, entries: Iterable[Entry]) -> None:
    """Count a use of pages that an agent asked for or was given as relevant."""
    now = memory.now()
    rules = memory.config.lifetime
    scopes = memory.scopes

    def used(entry: Entry, use: Use) -> Use:
        end = tiers.end_of(entry, use, rules)
        tier = tiers.written_tier(entry)
        use = replace(use, count=use.count + 1, last=now)
        # Looking at an expired page does not revive it.
        runs = now <= end < tiers.NEVER and tiers.fixed_end(entry) is None
        if not runs or not scopes.place(entry.path).is_filed:
            return use
        until = end + tiers.extension_of(tier, rules)
        return replace(use, until=until, streak=use.streak + (tier == "mid"))

    revise(memory, entries, used)


def revise(memory: Memory, entries: Iterable[Entry], revised: Callable[[Entry, Use], Use]) -> None:
    """Change each page's record, atomically across processes."""
    if by_key := {page_key(entry): entry for entry in entries}:
        with memory.wiki.state.database.transaction() as db:
            known = _by_key(db.execute(_SELECT, [as_list(by_key)]).fetchall())
            for key, entry in by_key.items():
                use = revised(entry, known.get(key, tiers.UNUSED))
                db.execute(*insertion("REPLACE", "uses", {"page": key, **vars(use)}))


def forfeit(memory: Memory, entries: Iterable[Entry]) -> None:
    """Drop the extension and the progress towards promotion that use has earned."""
    revise(memory, entries, lambda _, use: replace(use, until=0, streak=0))


def uses(memory: Memory, entries: Iterable[Entry]) -> dict[str, Use]:
    """The use record of every entry, by path."""
    keys = {entry.path: page_key(entry) for entry in entries}
    if not keys:
        return {}
    known = _by_key(memory.wiki.state.database.rows(_SELECT, [as_list(keys.values())]))
    return {path: known.get(key, tiers.UNUSED) for path, key in keys.items()}


def effective_priority(entry: Entry, use: Use) -> float:
    """From 1 to 10: the header's priority, plus one for every ten uses."""
    written = max(1, entry.fields.number("priority", 5))
    return min(10, written + use.count // USES_PER_PRIORITY)


def _by_key(rows: list[sqlite3.Row]) -> dict[str, Use]:
    return {row["page"]: use for row, use in zip(rows, records(Use, rows), strict=True)}
