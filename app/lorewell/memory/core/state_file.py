"""Opens `state.db`, and saves what can be read of one that is damaged."""

import contextlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Collection
from pathlib import Path

from lorewell.memory.core.migrations import migrate
from lorewell_indexer.locks import locked

log = logging.getLogger(__name__)
DAMAGE_NOTE = "damage"  # the key in `notes` that keeps the last damage for `doctor` to report
_LOCK_SECONDS = 30


def prepare(file: Path, wait: float = _LOCK_SECONDS, test_write: bool = False) -> None:
    """Create the file, or apply its pending migrations."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with locked(file.parent, wait):
        if not file.exists() and _salvaged(file).exists():
            _swap_in(file)  # A crash interrupted `replace_damaged`.
        with contextlib.closing(sqlite3.connect(file, timeout=wait, isolation_level=None)) as db:
            db.execute("PRAGMA journal_mode = WAL")
            migrate(db, file)
            if test_write:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                db.execute(f"PRAGMA user_version = {version}")


def replace_damaged(file: Path, inode: int, cause: str) -> None:
    """Set the file aside for a new one with its readable rows, unless another process has."""
    with locked(file.parent, _LOCK_SECONDS):
        if inode_of(file) != inode:
            return
        fresh = _salvaged(file)
        fresh.unlink(missing_ok=True)
        with contextlib.closing(in_memory(file)) as rows:
            lost = copy_readable(file, rows, table_names(rows))
            damage = json.dumps({"time": time.time(), "cause": cause, "lost": lost})
            rows.execute("REPLACE INTO notes (key, value) VALUES (?, ?)", [DAMAGE_NOTE, damage])
            with contextlib.closing(sqlite3.connect(fresh)) as target:
                rows.backup(target)
        file.replace(damaged_copy(file))
        _swap_in(file)
    log.warning("%s was damaged (%s), and is set aside. Run `lorewell doctor`.", file, cause)


def damaged_copy(file: Path) -> Path:
    return file.with_suffix(".damaged")


def remove_copies(file: Path) -> None:
    """Delete what damage has left beside the file."""
    for copy in (damaged_copy(file), Path(f"{damaged_copy(file)}-wal"), _salvaged(file)):
        copy.unlink(missing_ok=True)


def in_memory(file: Path) -> sqlite3.Connection:
    """An empty database with the file's tables."""
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    migrate(db, file)
    return db


def copy_readable(file: Path, target: sqlite3.Connection, tables: Collection[str]) -> list[str]:
    """Copy the rows that can be read. Returns the tables that may have lost some."""
    try:
        source = _reader(file)
    except sqlite3.Error:
        return list(tables) if os.path.exists(file) else []
    with contextlib.closing(source):
        target.execute("SAVEPOINT copying")
        lost = [table for table in tables if not _copy_table(source, target, table)]
        target.execute("RELEASE copying")
    return lost


def table_names(db: sqlite3.Connection) -> list[str]:
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [row[0] for row in db.execute(sql)]


def column_names(db: sqlite3.Connection, table: str) -> list[str]:
    """A table's column names, quoted for a statement."""
    return [f'"{row[1]}"' for row in db.execute(f'PRAGMA table_info("{table}")')]


def inode_of(file: Path) -> int:
    try:
        return os.stat(file).st_ino
    except OSError:
        return -1


def signature(file: Path) -> list[tuple[int, int, int]]:
    """A value that changes whenever any process writes to the file."""
    found = []
    for part in (file, _log(file)):
        with contextlib.suppress(OSError):
            if (status := os.stat(part)).st_size:
                found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return found


def _reader(file: Path) -> sqlite3.Connection:
    """Open the file to read, even where SQLite may not write its own files beside it."""
    try:
        return _opened_to_read(f"{file.as_uri()}?mode=ro")
    except sqlite3.OperationalError:
        # This way passes over the write-ahead log, and so could bring back a revoked token.
        if _log(file).exists() and _log(file).stat().st_size:
            raise
        return _opened_to_read(f"{file.as_uri()}?immutable=1")


def _opened_to_read(address: str) -> sqlite3.Connection:
    db = sqlite3.connect(address, timeout=1, uri=True)
    db.text_factory = lambda data: data.decode(errors="replace")
    try:
        db.execute("PRAGMA writable_schema = ON")  # SQLite then reads on past a broken schema.
        db.execute("PRAGMA user_version")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _copy_table(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> bool:
    """Copy a table, and say if all was read. If not, it is also read backwards to the damage."""
    wanted = column_names(target, table)
    for order in ("", "ORDER BY rowid DESC"):
        with contextlib.suppress(sqlite3.Error):
            if not (columns := [name for name in column_names(source, table) if name in wanted]):
                return False
            names = ", ".join(columns)
            marks = ", ".join("?" for _ in columns)
            rows = source.execute(f"SELECT {names} FROM {table} NOT INDEXED {order}")
            target.executemany(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})", rows)
            return not order
    return False


def _swap_in(file: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        _log(file).replace(_log(damaged_copy(file)))
    Path(f"{file}-shm").unlink(missing_ok=True)
    _salvaged(file).replace(file)


def _salvaged(file: Path) -> Path:
    return file.with_suffix(".salvaged")


def _log(file: Path) -> Path:
    return Path(f"{file}-wal")
