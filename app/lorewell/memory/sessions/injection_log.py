"""The log of what each session was told unasked, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell_indexer.index.lookup import IN_LIST, as_list
from lorewell_indexer.wiki.page import Entry

Trigger = Literal[
    "briefing", "prompt", "named", "file", "error", "command", "guard", "listed", "pointer",
    "earlier", "later", "mentioned",  # a record's thread, one that follows it, and a line
]  # fmt: skip
_TITLE_ONLY = ("listed", "pointer", "mentioned")


@dataclass(frozen=True)
class Given:
    """A page that is given to an agent, with the trigger and the reason."""

    entry: Entry
    trigger: Trigger
    reason: str


@dataclass(frozen=True)
class Injection:
    session: str
    time: float
    path: str
    title: str
    trigger: Trigger
    reason: str
    subagent: str


def log_given(memory: Memory, pages: Iterable[Given], key: str, subagent: str = "") -> None:
    """Log the pages given for one event. `key` names the event, so a redelivery adds nothing."""
    session = memory.caller.session
    now = memory.now()
    logged = [
        Injection(session, now, p.entry.path, p.entry.title, p.trigger, p.reason, subagent)
        for p in pages
    ]
    if logged:
        with memory.wiki.state.database.transaction() as db:
            for injection in logged:
                db.execute(*insertion("REPLACE", "injections", vars(injection) | {"key": key}))


def in_context(
    memory: Memory, subagent: str = "", but_key: str = "", triggers: Sequence[Trigger] = ()
) -> frozenset[str]:
    """Return the pages still in a session's or subagent's context.

    With `triggers`, those given for these causes; without, those given whole.
    """
    sql = f"""SELECT path FROM injections WHERE session = ? AND subagent = ? AND live AND key != ?
              AND trigger {"" if triggers else "NOT"} {IN_LIST}"""
    values = [memory.caller.session, subagent, but_key, as_list(triggers or _TITLE_ONLY)]
    return frozenset(row["path"] for row in memory.wiki.state.database.rows(sql, values))


def still_given(memory: Memory, subagent: str, but_key: str) -> list[Injection]:
    """All that a session or its subagent has been told since it was last compacted."""
    sql = """SELECT * FROM injections
             WHERE session = ? AND subagent = ? AND live AND key != ?"""
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session, subagent, but_key])
    return records(Injection, rows)


def last_given(memory: Memory) -> dict[str, float]:
    """When the caller's session was last given each page that it still has whole."""
    sql = f"""SELECT path, max(time) AS time FROM injections WHERE session = ? AND subagent = ''
              AND live AND trigger NOT {IN_LIST} GROUP BY path"""
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session, as_list(_TITLE_ONLY)])
    return {row["path"]: row["time"] for row in rows}


def inherit(memory: Memory, parent: str) -> None:
    """Copy the parent's log to the caller's session, which is a fork of it."""
    columns = "time, path, title, trigger, reason, subagent, key"
    sql = f"""INSERT OR IGNORE INTO injections (session, {columns}) SELECT ?, {columns}
              FROM injections WHERE session = ? AND subagent = '' AND live"""
    memory.wiki.state.database.rows(sql, [memory.caller.session, parent])


def compacted(memory: Memory, subagent: str = "") -> None:
    """Note that the session has lost its context, so that any page may be given again."""
    sql = "UPDATE injections SET live = 0 WHERE session = ? AND subagent = ?"
    memory.wiki.state.database.rows(sql, [memory.caller.session, subagent])


def withdraw(memory: Memory, key: str) -> None:
    """Delete what was logged for an event whose answer never reached the agent."""
    sql = "DELETE FROM injections WHERE session = ? AND key = ?"
    memory.wiki.state.database.rows(sql, [memory.caller.session, key])


def list_injections(
    memory: Memory, session: str = "", path: str = "", limit: int = 200
) -> list[Injection]:
    """List injections, newest first: all, or one session's or page's. Index lines are left out."""
    tests = {column: value for column, value in (("session", session), ("path", path)) if value}
    sql = f"""SELECT * FROM injections
              WHERE trigger != 'listed' {"".join(f" AND {column} = ?" for column in tests)}
              ORDER BY rowid DESC LIMIT ?"""
    found = records(Injection, memory.wiki.state.database.rows(sql, [*tests.values(), limit]))
    return [injection for injection in found if memory.can_see(injection.path)]


def forget_before(memory: Memory, moment: float) -> None:
    memory.wiki.state.database.rows("DELETE FROM injections WHERE time < ?", [moment])
