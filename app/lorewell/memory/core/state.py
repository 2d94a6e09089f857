"""Stores what belongs to this machine alone, in one SQLite file for each wiki.

`migrations` makes the tables, and the SQL for each stays with the one module that owns it. Nothing
may depend on any of it: see `state_database`."""

import dataclasses
import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from lorewell.memory.core import state_file
from lorewell.memory.core.state_database import GRANTS, StateDatabase
from lorewell_indexer.database import Database

T = TypeVar("T")
# The tables that `purge` leaves alone, which must never hold a page's or a prompt's text.
_SPARED = (*GRANTS, "sessions")


class State:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.database = StateDatabase(file)

    def get(self, key: str, default: Any = None) -> Any:
        """Read a small JSON value that is kept under a name."""
        found = self.database.rows("SELECT value FROM notes WHERE key = ?", [key])
        try:
            return json.loads(found[0]["value"]) if found else default
        except (ValueError, TypeError):  # SQLite does not notice damage inside a value.
            return default

    def set(self, key: str, value: Any, durable: bool = False) -> None:
        """Keep a value. If `durable`, raise rather than keep it for this process alone."""
        statement = insertion("REPLACE", "notes", {"key": key, "value": json.dumps(value)})
        self.database.attempt(lambda database: database.rows(*statement), durable)

    def take(self, key: str) -> Any:
        """Read a value, and remove it."""
        if (value := self.get(key)) is not None:
            self.database.rows("DELETE FROM notes WHERE key = ?", [key])
        return value

    def purge(self, texts: Collection[str]) -> None:
        """Delete the rows that hold any of these texts, leaving no trace on the disk."""
        spellings = {
            spelling
            for text in texts
            for spelling in (text, _in_json(text, True), _in_json(text, False))
        }

        def holds(*values: object) -> bool:
            held = [str(value) for value in values if isinstance(value, str | bytes)]
            return any(spelling in text for text in held for spelling in spellings)

        def delete(database: Database) -> None:
            with database.transaction() as db:
                db.create_function("holds", -1, holds)
                for table in state_file.table_names(db):
                    if table not in _SPARED:
                        columns = ", ".join(state_file.column_names(db, table))
                        db.execute(f"DELETE FROM {table} WHERE holds({columns})")
            database.rows("VACUUM")
            database.rows("PRAGMA wal_checkpoint(TRUNCATE)")

        self.database.attempt(delete, durable=True)
        state_file.remove_copies(self.file)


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


def _in_json(text: str, ensure_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]
