"""The database of local state, which works whatever has happened to its file.

A damaged file is replaced by one with the rows that can be read. While the file cannot be written,
a copy in memory stands in for it. A statement that meets either is run again, so no caller has to
handle them. Only what a person would take for saved is refused instead.
"""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from lorewell.memory.core import state_file
from lorewell.memory.core.migrations import NewerFile
from lorewell_indexer.database import Database, is_damage, is_unavailable, result_code
from lorewell_indexer.errors import LorewellError

log = logging.getLogger(__name__)
T = TypeVar("T")
# The tables that give access. A stand-in follows the file in these, and takes no write to them.
GRANTS = ("tokens", "llm_consents")
_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_ATTEMPTS = 4
_RETRY_SECONDS = 2.0
_RETRY_LOCK_SECONDS = 0.2


class StateUnavailable(LorewellError):
    """Something needs the file itself, and a stand-in will not do."""


class StandIn(Database):
    """A copy of the file in memory. Its threads take turns at one connection."""

    def __init__(self, file: Path, lock: threading.RLock, is_newer: bool) -> None:
        self.file = file
        self.is_newer = is_newer
        self._lock = lock
        self._db = state_file.in_memory(file)
        self._db.row_factory = sqlite3.Row
        self._copied: object = None
        self.unread_grants = list(GRANTS)
        tables = [name for name in state_file.table_names(self._db) if name not in GRANTS]
        state_file.copy_readable(file, self._db, tables)

    def follow_grants(self) -> None:
        """Copy the grants again, to see a token that another process has made or revoked."""
        if (signature := state_file.signature(self.file)) == self._copied:
            return
        self._db.set_authorizer(None)
        for table in GRANTS:
            self._db.execute(f"DELETE FROM {table}")
        if not self.is_newer:  # A newer version's grant may have limits that this one cannot see.
            self.unread_grants = state_file.copy_readable(self.file, self._db, GRANTS)
        self._db.set_authorizer(_refuse_grants)
        is_settled = not self.unread_grants and not self._db.in_transaction
        self._copied = signature if is_settled else None

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            yield self._db


class StateDatabase:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.stand_in: StandIn | None = None
        self.trouble = ""  # why there is a stand-in, and what to do about it
        self._opened: Database | None = None
        self._inode = -1
        self._retry_at = 0.0
        self._lock = threading.RLock()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Run one statement, which commits by itself."""
        return self.attempt(lambda database: database.rows(sql, values))

    @contextlib.contextmanager
    def transaction(self) -> Iterator["Transaction"]:
        """Open a transaction. Its first statement takes the write lock, so no read goes stale."""
        with contextlib.closing(Transaction(self)) as transaction:
            yield transaction
            transaction.execute("COMMIT")

    def require_file(self) -> None:
        """Raise unless the file itself can be written."""
        self.attempt(lambda _: state_file.prepare(self.file, test_write=True), durable=True)

    def attempt(self, action: Callable[[Database], T], durable: bool = False) -> T:
        """Run an action, retrying on a repaired file or, unless `durable`, on a stand-in."""
        database = self._current(retry=durable)
        for number in range(_ATTEMPTS):
            if durable and isinstance(database, StandIn):
                break
            try:
                return action(database)
            except (sqlite3.Error, OSError, NewerFile) as error:
                if isinstance(database, StandIn):
                    if result_code(error) != sqlite3.SQLITE_AUTH:
                        raise
                    database = self._current(retry=True)
                    durable = True
                elif is_damage(error) or is_unavailable(error) or isinstance(error, OSError):
                    database = self._recover(error, may_replace=number == 0)
                elif number == 0 and _may_be_other_tables(error):
                    self._opened = None
                    database = self._current()
                else:
                    raise
        raise StateUnavailable(f"That was not saved: {self.trouble}")

    def replace_damaged(self, cause: str) -> None:
        """Replace the file, when a check has found damage before any statement met it."""
        state_file.replace_damaged(self.file, state_file.inode_of(self.file), cause)

    def _current(self, retry: bool = False) -> Database:
        if (opened := self._opened) and state_file.inode_of(self.file) == self._inode:
            return opened
        with self._lock:
            if self.stand_in and not retry and time.monotonic() < self._retry_at:
                self.stand_in.follow_grants()
                return self.stand_in
            try:
                return self._open()
            except (sqlite3.Error, OSError, LorewellError) as error:
                return self._recover(error, may_replace=True)

    def _open(self) -> Database:
        self._opened, self._inode = None, state_file.inode_of(self.file)
        if self.stand_in:
            state_file.prepare(self.file, _RETRY_LOCK_SECONDS, test_write=True)
        else:
            state_file.prepare(self.file)
        self.stand_in = None
        self.trouble = ""
        self._inode = state_file.inode_of(self.file)
        self._opened = Database(self.file, "NORMAL", named_columns=True)
        return self._opened

    def _recover(self, error: Exception, may_replace: bool) -> Database:
        with self._lock:
            if may_replace and is_damage(error):
                try:
                    state_file.replace_damaged(self.file, self._inode, str(error))
                    return self._open()
                except (sqlite3.Error, OSError, LorewellError) as failure:
                    error = failure
            return self._stand_in_after(error)

    def _stand_in_after(self, error: Exception) -> StandIn:
        self._opened = None
        is_newer = isinstance(error, NewerFile)
        self.trouble = str(error) if is_newer else _advice(self.file, error)
        if self.stand_in and self.stand_in.is_newer == is_newer:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        else:  # A fault may be a passing one, so the very next statement tries the file again.
            log.warning("Sessions and use are not being recorded: %s", self.trouble)
            self.stand_in = StandIn(self.file, self._lock, is_newer)
            self._retry_at = 0
        self.stand_in.follow_grants()
        return self.stand_in


class Rows(list[Any]):
    """A statement's result, read to its end, so that no fault can show later."""

    def __init__(self, cursor: sqlite3.Cursor) -> None:
        super().__init__(cursor)
        self.rowcount = cursor.rowcount
        self.lastrowid = cursor.lastrowid

    def fetchall(self) -> list[Any]:
        return self

    def fetchone(self) -> Any:
        return self[0] if self else None


Statement = Callable[[sqlite3.Connection], sqlite3.Cursor]


class Transaction:
    """A transaction that replays its statements on the new file or stand-in after a fault."""

    def __init__(self, owner: StateDatabase) -> None:
        self._owner = owner
        self._done: list[Statement] = [lambda db: db.execute("BEGIN IMMEDIATE")]
        self._database: Database | None = None
        self._borrowed = contextlib.ExitStack()

    def execute(self, sql: str, values: Sequence[object] = ()) -> Rows:
        return self._run(lambda db: db.execute(sql, values))

    def executemany(self, sql: str, values: Iterable[Sequence[object]]) -> Rows:
        listed = list(values)
        return self._run(lambda db: db.executemany(sql, listed))

    def close(self) -> None:
        """Roll back whatever is not committed."""
        self._database = None
        self._borrowed.close()

    def _run(self, statement: Statement) -> Rows:
        def run_in(database: Database) -> Rows:
            try:
                if database is not self._database:
                    self._begin(database)
                return Rows(statement(self._db))
            except sqlite3.Error as error:
                if not isinstance(error, sqlite3.IntegrityError):
                    self.close()  # Its locks would be in the way of a repair.
                raise

        rows = self._owner.attempt(run_in)
        self._done.append(statement)
        return rows

    def _begin(self, database: Database) -> None:
        self.close()
        self._db = self._borrowed.enter_context(database.connection())
        self._borrowed.callback(self._db.rollback)
        self._database = database
        for statement in self._done:
            statement(self._db).fetchall()


def _refuse_grants(action: int, table: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action in _WRITES and table in GRANTS else sqlite3.SQLITE_OK


def _may_be_other_tables(error: Exception) -> bool:
    """Whether the file may have been emptied, or taken over by a newer version, while open."""
    return isinstance(error, NewerFile) or result_code(error) == sqlite3.SQLITE_ERROR


def _advice(file: Path, error: Exception) -> str:
    cause = error.strerror if isinstance(error, OSError) else error
    return f"{file} cannot be written ({cause}). Make room on its disk, or allow writing there."
