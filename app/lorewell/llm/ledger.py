"""Records every LLM call and enforces the daily cap, in one file for all wikis and processes.

It holds no text that was sent or received.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lorewell.llm.destinations import Destination
from lorewell.llm.errors import CapReached
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.migrations import migrate
from lorewell.memory.core.state import insertion, records
from lorewell_indexer.errors import Refused

DAY = 86_400
_KEPT_DAYS = 90
_SPENT = "SELECT coalesce(sum(tokens), 0) FROM calls WHERE time >= ?"


@dataclass(frozen=True)
class Call:
    time: float
    project: str
    purpose: str
    provider: str
    origin: str
    model: str
    tokens: int
    seconds: float
    outcome: str  # ok, invalid, late, unavailable, rejected, or sent while no answer is known


def day_start(moment: float) -> float:
    return moment - moment % DAY


def reserve(memory: Memory, place: Destination, purpose: str, project: str, most: int) -> int:
    """Count the most that a call can cost before it is made. A crash leaves that counted."""
    now = memory.now()
    cap = memory.config.llm.daily_tokens
    with _opened(memory) as db:
        db.execute("BEGIN IMMEDIATE")
        used = db.execute(_SPENT, [day_start(now)]).fetchone()[0]
        if used + most > cap:
            raise CapReached(
                f"Nothing was sent: this call may take {most:,} tokens, and {used:,} of the daily "
                f"cap of {cap:,} are used. Wait for midnight UTC, or raise llm.daily_tokens."
            )
        db.execute("DELETE FROM calls WHERE time < ?", [now - _KEPT_DAYS * DAY])
        call = Call(
            now, project, purpose, place.provider, place.origin, place.model, most, 0, "sent"
        )
        row = vars(call) | {"wiki": str(memory.wiki.root)}
        return db.execute(*insertion("INSERT", "calls", row)).lastrowid or 0


def settle(memory: Memory, call: int, tokens: int, seconds: float, outcome: str) -> None:
    with _opened(memory) as db:
        sql = "UPDATE calls SET tokens = ?, seconds = ?, outcome = ? WHERE id = ?"
        db.execute(sql, [tokens, round(seconds, 3), outcome, call])


def spent_today(memory: Memory) -> int:
    if not _file(memory).exists():
        return 0
    with _opened(memory) as db:
        return int(db.execute(_SPENT, [day_start(memory.now())]).fetchone()[0])


def calls(memory: Memory, limit: int = 50, purpose: str = "") -> list[Call]:
    """List the latest calls, newest first: all, or those for one purpose."""
    if not _file(memory).exists():
        return []
    sql = "SELECT * FROM calls WHERE ?1 IN ('', purpose) ORDER BY id DESC LIMIT ?2"
    with _opened(memory) as db:
        return records(Call, db.execute(sql, [purpose, limit]))


def _file(memory: Memory) -> Path:
    return memory.wiki.home / "llm.db"


@contextlib.contextmanager
def _opened(memory: Memory) -> Iterator[sqlite3.Connection]:
    try:
        db = sqlite3.connect(_file(memory), timeout=30, isolation_level=None)
        with contextlib.closing(db), db:
            db.row_factory = sqlite3.Row
            migrate(db, _file(memory))
            yield db
    except sqlite3.Error as error:
        raise Refused(
            f"The ledger {_file(memory)} cannot be kept ({error}), and no call is made without it. "
            "Make it writable, or remove it if it is damaged."
        ) from None
