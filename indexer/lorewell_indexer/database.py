"""A SQLite file that threads and processes share, and what its failures mean."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lorewell_indexer.locks import Busy

_WAIT_SECONDS = 30
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNAVAILABLE = (
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL),
)


class Database:
    """A pool of connections to one SQLite file.

    The file must exist: a missing one is for the owner to notice, not to be made empty."""

    def __init__(self, file: Path, synchronous: str, named_columns: bool = False) -> None:
        self.file = file
        self._row_factory = sqlite3.Row if named_columns else None
        self._synchronous = synchronous
        self._idle: list[sqlite3.Connection] = []

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Run one statement, which commits by itself."""
        with self.connection() as db:
            return db.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction. It takes the write lock at once, so what it reads cannot go stale."""
        with self.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextlib.contextmanager
    def transaction_if_free(self) -> Iterator[sqlite3.Connection]:
        """As `transaction`, but it raises `Busy` if another writer takes more than a moment."""
        with self.connection() as db, db:
            db.execute("PRAGMA busy_timeout = 10")
            try:
                db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if result_code(error) == sqlite3.SQLITE_BUSY:
                    raise Busy(f"Another process is writing to {self.file}.") from None
                raise
            finally:
                db.execute(f"PRAGMA busy_timeout = {1000 * _WAIT_SECONDS}")
            yield db

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection that no other thread is using."""
        try:
            db = self._idle.pop()
        except IndexError:
            address = f"{self.file.as_uri()}?mode=rw"
            db = sqlite3.connect(
                address,
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            db.row_factory = self._row_factory
            db.execute(f"PRAGMA synchronous = {self._synchronous}")
            db.execute("PRAGMA fullfsync = ON")  # It only matters on macOS.
        try:
            yield db
        finally:
            self._idle.append(db)


def result_code(error: BaseException) -> int:
    """SQLite's primary code for an error, or 0 for one that SQLite did not raise."""
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


def is_damage(error: BaseException) -> bool:
    """Whether an error says that the file's contents are broken."""
    # Python raises this one itself, with no code.
    is_garbled = isinstance(error, sqlite3.OperationalError) and "decode to UTF-8" in str(error)
    return is_garbled or result_code(error) in _DAMAGED


def is_mistake(error: BaseException) -> bool:
    """Whether a statement is wrong in itself, so that no new file would mend it."""
    signs = ("no such column", "no such function", "has no column", "syntax error", "bindings")
    return (
        isinstance(error, sqlite3.Error)
        and not is_damage(error)
        and any(sign in str(error) for sign in signs)
    )


def is_unavailable(error: BaseException) -> bool:
    """Whether an error says that the file is read-only, locked, or on a full or failing disk."""
    return result_code(error) in _UNAVAILABLE
