"""What belongs to this machine alone, in one SQLite file for each wiki.

`migrations` makes the tables, and the SQL for each stays with the one module that owns it.
"""

import contextlib
import dataclasses
import json
import logging
import os
import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from lorewell.memory.core.migrations import migrate
from lorewell_indexer.database import Database
from lorewell_indexer.locks import locked

log = logging.getLogger(__name__)
T = TypeVar("T")
# The tables that can hold a page's text or name, which `erase` must reach.
_ERASABLE = ("events", "injections", "uses", "staleness", "llm_answers")


class State:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._database: Database | None = None
        self._inode = 0
        self._spare: Database | None = None

    @property
    def database(self) -> Database:
        """The file or, for as long as that cannot be opened, a temporary one."""
        if self._database is None or _inode(self.file) != self._inode:
            try:
                self._database, self._inode = _opened(self.file), _inode(self.file)
            except (OSError, sqlite3.OperationalError) as error:
                return self._stand_in(error)
        return self._database

    def get(self, key: str, default: Any = None) -> Any:
        """Read a small JSON value that is kept under a name."""
        found = self.database.rows("SELECT value FROM notes WHERE key = ?", [key])
        return json.loads(found[0]["value"]) if found else default

    def set(self, key: str, value: Any) -> None:
        self.database.rows(*insertion("REPLACE", "notes", {"key": key, "value": json.dumps(value)}))

    def purge(self, texts: Collection[str]) -> None:
        """Delete the rows that hold any of these texts, leaving no trace in the file."""
        database = self.database
        spellings = {
            s
            for t in texts
            for s in (t, json.dumps(t)[1:-1], json.dumps(t, ensure_ascii=False)[1:-1])
        }
        with database.transaction() as db:
            db.create_function(
                "holds", -1, lambda *row: any(s in str(v) for v in row for s in spellings)
            )
            for table in _ERASABLE:
                columns = [column["name"] for column in db.execute(f"PRAGMA table_info({table})")]
                db.execute(f"DELETE FROM {table} WHERE holds({', '.join(columns)})")
        database.rows("VACUUM")
        database.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _stand_in(self, error: Exception) -> Database:
        if self._spare is None:
            log.warning("%s cannot be opened, so use is not recorded: %s", self.file, error)
            self._spare_folder = tempfile.TemporaryDirectory(prefix="lorewell-state-")
            self._spare = _opened(Path(self._spare_folder.name, self.file.name))
        return self._spare


def records(kind: type[T], rows: Iterable[sqlite3.Row]) -> list[T]:
    """Make a dataclass of each row, from the columns that its fields name."""
    fields = [(field.name, field.type is bool) for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return [
        kind(**{name: bool(row[name]) if is_flag else row[name] for name, is_flag in fields})
        for row in rows
    ]


def insertion(verb: str, table: str, row: Mapping[str, object]) -> tuple[str, list[object]]:
    """The statement and the values that `INSERT` or `REPLACE` a row by its columns' names."""
    marks = ", ".join("?" for _ in row)
    return f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values())


def _opened(file: Path) -> Database:
    file.parent.mkdir(parents=True, exist_ok=True)
    with locked(file.parent):
        _prepare(file)
    return Database(file, "NORMAL", named_columns=True)


def _prepare(file: Path) -> None:
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as db:
            db.execute("PRAGMA journal_mode = WAL")
            migrate(db, file)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        log.warning("%s is damaged and was set aside: %s", file, error)
        file.replace(file.with_suffix(".damaged"))
        for suffix in ("-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        _prepare(file)


def _inode(file: Path) -> int:
    try:
        return os.stat(file).st_ino
    except OSError:
        return -1
