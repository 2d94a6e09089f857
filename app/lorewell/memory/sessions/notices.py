"""Logs the notices, other than pages, that a session was given, so that each comes once."""

import math
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell_indexer.errors import LorewellError


@dataclass(frozen=True)
class Notice:
    session: str
    subject: str  # what it is about, such as "reminder"
    time: float
    prompts: int  # how many the session had had
    key: str  # of the event that it answered


AT_ONCE = 30  # seconds, within which two events count as one


def log_notice(memory: Memory, subject: str, key: str, prompts: int = 0) -> None:
    notice = Notice(memory.caller.session, subject, memory.now(), prompts, key)
    memory.wiki.state.database.rows(*insertion("REPLACE", "notices", vars(notice)))


def last_notice(memory: Memory, subject: str, but_key: str) -> Notice | None:
    """Return the session's latest notice on a subject.

    It ignores the event `but_key`, so that a second delivery gets the same answer as the first.
    """
    sql = """SELECT * FROM notices WHERE session = ? AND subject = ? AND key != ?
             ORDER BY rowid DESC LIMIT 1"""
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session, subject, but_key])
    return next(iter(records(Notice, rows)), None)


def is_first(memory: Memory, subject: str, key: str, seconds: float = math.inf) -> bool:
    """Log a notice unless another event has, within `seconds`. Of two at once, one is first."""
    notice = Notice(memory.caller.session, subject, memory.now(), 0, key)
    sql = "SELECT 1 FROM notices WHERE session = ? AND subject = ? AND key != ? AND time > ?"
    with memory.wiki.state.database.transaction() as db:
        if list(db.execute(sql, [notice.session, subject, key, notice.time - seconds])):
            return False
        db.execute(*insertion("REPLACE", "notices", vars(notice)))
    return True


def can_be_kept(memory: Memory) -> bool:
    """Whether a notice outlasts this process."""
    try:
        memory.wiki.state.database.require_file()
    except LorewellError:
        return False
    return True


def withdraw(memory: Memory, key: str) -> None:
    """Delete the notices of an event whose answer never reached the agent."""
    sql = "DELETE FROM notices WHERE session = ? AND key = ?"
    memory.wiki.state.database.rows(sql, [memory.caller.session, key])


def forget_before(memory: Memory, moment: float) -> None:
    memory.wiki.state.database.rows("DELETE FROM notices WHERE time < ?", [moment])
