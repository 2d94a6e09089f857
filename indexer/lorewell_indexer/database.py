"""A SQLite file that threads and processes share."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any


class Database:
    """The file must exist: a missing one is for the owner to notice, not to be made empty."""

    def __init__(self, file: Path, synchronous: str, named_columns: bool = False) -> None:
        self.file = file
        self._row_factory = sqlite3.Row if named_columns else None
        self._synchronous = synchronous
        self._idle: list[sqlite3.Connection] = []

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Run one statement, which commits by itself."""
        with self._connection() as db:
            return db.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Takes the write lock at once, so what is read inside cannot go stale."""
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._idle.pop()
        except IndexError:
            address = f"{self.file.as_uri()}?mode=rw"
            db = sqlite3.connect(
                address, timeout=30, isolation_level=None, check_same_thread=False, uri=True
            )
            db.row_factory = self._row_factory
            db.execute(f"PRAGMA synchronous = {self._synchronous}")
        try:
            yield db
        finally:
            self._idle.append(db)
