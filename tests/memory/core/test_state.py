import contextlib
import sqlite3
import subprocess
from pathlib import Path

import pytest

from lorewell.llm import ledger
from lorewell.memory.core import migrations, state_file
from lorewell.memory.core.state import State
from lorewell.memory.core.transaction import AlreadyDone
from lorewell.memory.search import retrieval
from lorewell.memory.validity import usage
from lorewell_indexer.errors import Refused
from support.upkeep import add, agent, recalled

SAMPLE = Path(__file__).parents[2] / "release/samples/0.1.0.tar.gz"
RELEASED_LEDGER = """CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, wiki TEXT, project TEXT, purpose TEXT,
    provider TEXT, origin TEXT, model TEXT, tokens INTEGER, seconds REAL, outcome TEXT)"""


def run_sql(file, sql):
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql)]


def tables(file):
    names = run_sql(file, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {row["name"]: run_sql(file, f"SELECT * FROM {row['name']}") for row in names}


@pytest.mark.parametrize("name", ["state.db", "llm.db"])
def test_a_released_file_keeps_every_value(tmp_path, name):
    subprocess.run(["tar", "-xzf", SAMPLE, "--no-same-owner", "-C", tmp_path], check=True)
    run_sql(tmp_path / "llm.db", RELEASED_LEDGER)
    run_sql(tmp_path / "llm.db", "INSERT INTO calls (time, tokens) VALUES (1, 500)")
    [file] = tmp_path.rglob(name)
    before = tables(file)
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
        migrations.migrate(db, file)
    after = tables(file)
    assert any(before.values()) and run_sql(file, "PRAGMA user_version")[0]["user_version"]
    for table, rows in before.items():
        kept = zip(rows, after[table], strict=True)
        assert all(old.items() <= new.items() for old, new in kept)


def test_every_migration_is_listed():
    files = {file.name for file in Path(migrations.__file__).parent.glob("*.sql")}
    assert files == {f"{number:03}-{name}.sql" for number, name in migrations.MIGRATIONS.items()}


def test_a_newer_file_is_named_and_left_alone(memory):
    file = memory.wiki.home / "llm.db"
    run_sql(file, "PRAGMA user_version = 999")
    with pytest.raises(Refused, match=r"llm\.db was written by a newer Lorewell"):
        ledger.calls(memory)
    assert tables(file) == {}


def test_a_new_column_disturbs_nothing(memory):
    path = add(memory, "Ports", "Text.")
    memory.wiki.state.database.rows("ALTER TABLE uses ADD COLUMN later INTEGER DEFAULT 7")
    for _ in range(2):
        page = retrieval.read(agent(memory), path).page
    assert usage.uses(memory, [page])[path].count == 2


def test_a_file_that_fails_to_open_once_is_tried_again(tmp_path, monkeypatch, caplog):
    prepare, failures = state_file.prepare, [sqlite3.OperationalError("database is locked")]

    def fail_once(*arguments, **options):
        if failures:
            raise failures.pop()
        prepare(*arguments, **options)

    monkeypatch.setattr(state_file, "prepare", fail_once)
    kept = State(tmp_path / "state.db")
    assert kept.get("key") is None and "database is locked" in caplog.text
    kept.set("key", 1)
    assert State(tmp_path / "state.db").get("key") == 1


def test_two_writes_under_one_request_key_are_both_saved_and_neither_twice(memory):
    request = memory.acting(request_key="k")
    paths = {add(request.acting(name=name), name) for name in ("One", "Two")}
    assert recalled(memory) == paths
    with pytest.raises(AlreadyDone):
        add(memory.acting(request_key="k"), "Three")
