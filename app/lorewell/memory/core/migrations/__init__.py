"""The numbered migrations that own every table of `state.db` and `llm.db`.

A file's `user_version` is the number of the last one that it has had. To change a table, add
`NNN-state.sql` or `NNN-llm.sql` here and list it. Never edit one that was released.
"""

import sqlite3
from pathlib import Path

from lorewell_indexer.errors import Refused

MIGRATIONS = {1: "state", 2: "llm", 3: "state", 4: "state", 5: "state"}


class NewerFile(Refused):
    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} was written by a newer Lorewell. Upgrade this one to use it.")


def migrate(db: sqlite3.Connection, file: Path) -> None:
    """Bring a database up to date, wholly or not at all. Its file's name says which it is."""
    numbers = [number for number, name in MIGRATIONS.items() if name == file.stem]
    if _version(db) == numbers[-1]:
        return
    with db:
        db.execute("BEGIN IMMEDIATE")  # Another process may be doing the same.
        if (version := _version(db)) > numbers[-1]:
            raise NewerFile(file)
        for number in (number for number in numbers if number > version):
            script = Path(__file__).with_name(f"{number:03}-{file.stem}.sql").read_text()
            for statement in script.split(";\n"):  # `executescript` would commit.
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {numbers[-1]}")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
