"""What belongs to this machine alone, in one SQLite file for each wiki.

Each module declares its own tables and reaches them through `State.using`.
"""

import contextlib
import json
import logging
import os
import sqlite3
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from lorewell_indexer.database import Database
from lorewell_indexer.locks import locked

log = logging.getLogger(__name__)
_NOTES = "CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT)"
# The tables that can hold a page's text or name, which `erase` must reach.
_ERASABLE = ("events", "injections", "uses", "feedback", "staleness", "llm_answers")


class State:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._database: Database | None = None
        self._inode = 0
        self._made: set[str] = set()

    def using(self, schema: str) -> Database:
        """The database, with these `CREATE … IF NOT EXISTS` statements run."""
        database = self._database
        if database is None or _inode(database.file) != self._inode:
            database = self._open()
        if schema not in self._made:
            for statement in filter(str.strip, schema.split(";")):
                database.rows(statement)
            self._made.add(schema)
        return database

    def get(self, key: str, default: Any = None) -> Any:
        """A small JSON value kept under a name."""
        found = self.using(_NOTES).rows("SELECT value FROM notes WHERE key = ?", [key])
        return json.loads(found[0][0]) if found else default

    def set(self, key: str, value: Any) -> None:
        self.using(_NOTES).rows("REPLACE INTO notes VALUES (?, ?)", [key, json.dumps(value)])

    def purge(self, texts: Collection[str]) -> None:
        """Delete the rows that hold any of these texts, leaving no trace in the file."""
        database = self.using(_NOTES)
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
                if columns := [f'"{c[1]}"' for c in db.execute(f"PRAGMA table_info({table})")]:
                    db.execute(f"DELETE FROM {table} WHERE holds({', '.join(columns)})")
        database.rows("VACUUM")
        database.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> Database:
        file = self.file
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with locked(file.parent):
                _prepare(file)
        except (OSError, sqlite3.OperationalError):  # A sandbox: keep it for this run only.
            self._spare = tempfile.TemporaryDirectory(prefix="lorewell-state-")
            _prepare(file := Path(self._spare.name, file.name))
        self._made = set()
        self._database, self._inode = Database(file, "NORMAL"), _inode(file)
        return self._database


def _prepare(file: Path) -> None:
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=30)) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {_NOTES}")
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
