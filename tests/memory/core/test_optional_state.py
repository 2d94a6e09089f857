"""Search, reading and the briefing work whatever has happened to the home."""

import contextlib
import json
import random
import shutil
import sqlite3

import pytest

from lorewell.cli.doctor import examine, mend
from lorewell.memory.admin import tokens
from lorewell.memory.core import project_match, state_file
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.state import State
from lorewell.memory.core.state_database import StateUnavailable
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search import reader
from support import write
from support.agents import Agent, add, call
from support.disks import Mounts
from support.serving import Served


@pytest.fixture
def used(memory):
    """A wiki with a page, a token, and enough state to fill many of SQLite's pages."""
    add(memory, "Prices are cents", "Always integer cents.", files="cart.py", expires="30d")
    secret = tokens.create(memory, "ann")[1]
    with memory.wiki.state.database.transaction() as db:
        rows = [(number, "x" * 200) for number in range(1, 1001)]
        db.executemany("INSERT INTO events (id, text) VALUES (?, ?)", rows)
    memory.wiki.state.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    return secret


@pytest.fixture
def mounts():
    with contextlib.closing(Mounts()) as made:
        yield made


@pytest.fixture
def unwritable(monkeypatch):
    """From the call on, no state file opens for writing."""

    def refuse(file, *_, **__):
        raise OSError(30, "Read-only file system")

    return lambda: monkeypatch.setattr(state_file, "prepare", refuse)


def reopened(memory):
    """As another process would."""
    return begin_request(Wiki(memory.wiki.root, memory.wiki.home), memory.caller)


def overwrite(file, start, data):
    with file.open("r+b") as stream:
        stream.seek(start)
        stream.write(data)


def run_sql(file, sql):
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        return db.execute(sql).fetchall()


def check_it_works(memory):
    assert "integer cents" in call(memory, "memory_search", query="prices")
    assert "integer cents" in call(memory, "memory_read", ref="Prices are cents")
    assert "Prices are cents" in call(memory, "memory_briefing")
    assert "integer cents" in Agent(memory).work("Fix the cart")


def problems():
    return [f"{c.message} {c.advice}" for c in examine() if c.status == "problem"]


DAMAGE = {
    "zeroed past 8 kB": lambda file: overwrite(file, 8192, bytes(file.stat().st_size - 8192)),
    "no header": lambda file: overwrite(file, 0, b"not a database" * 20),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:30_000]),
    "noise": lambda file: overwrite(file, 4096, random.Random(1).randbytes(60_000)),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_set_aside_and_reported(memory, used, damage):
    damage(file := memory.wiki.state.file)
    check_it_works(reopened(memory))
    [problem] = problems()
    assert str(file.with_suffix(".damaged")) in problem and file.with_suffix(".damaged").exists()
    mended, checks = mend()
    assert mended and not [check for check in checks if check.status == "problem"]
    check_it_works(memory)  # It had the old file open all along.


def test_damage_met_inside_a_transaction_costs_only_the_rows_that_it_hit(memory, used):
    file = memory.wiki.state.file
    overwrite(file, file.stat().st_size // 8192 * 4096, bytes(4096))
    state = State(file)
    with state.database.transaction() as db:
        db.execute("INSERT INTO notes VALUES ('first', '1')")
        found = db.execute("SELECT id, text FROM events").fetchall()
        db.execute("INSERT INTO notes VALUES ('second', '2')")
    assert 950 < len(found) < 1000 and {found[0]["id"], found[-1]["id"]} == {1, 1000}
    assert (State(file).get("first"), State(file).get("second")) == (1, 2)
    assert state.get("damage")["lost"] == ["events"]
    assert tokens.find(memory.wiki, tokens.digest_of(used))


def test_doctor_finds_damage_that_no_statement_has_met(memory, used):
    file = memory.wiki.state.file
    [(page,)] = run_sql(file, "SELECT rootpage FROM sqlite_master WHERE name = 'llm_answers'")
    overwrite(file, (page - 1) * 4096, bytes(4096))
    assert "damaged" in problems()[0]
    assert "missing from: llm_answers." in mend()[0][-1].message and not problems()


def test_a_crash_while_the_damaged_file_is_replaced_loses_nothing(memory, used):
    file = memory.wiki.state.file
    shutil.copy(file, file.with_suffix(".salvaged"))
    file.rename(file.with_suffix(".damaged"))
    assert tokens.find(reopened(memory).wiki, tokens.digest_of(used))


def test_a_mistake_in_a_statement_is_still_an_error_and_undoes_its_transaction(memory):
    state = memory.wiki.state
    with pytest.raises(sqlite3.OperationalError), state.database.transaction() as db:
        db.execute("INSERT INTO notes VALUES ('key', '1')")
        db.execute("SELECT * FROM nothing_of_the_kind")
    assert state.get("key") is None and state.database.stand_in is None


def test_a_newer_file_is_left_alone_and_its_tokens_open_nothing(memory, used):
    file = memory.wiki.state.file
    run_sql(file, "ALTER TABLE uses RENAME TO later")
    run_sql(file, "PRAGMA user_version = 999")
    check_it_works(memory)
    check_it_works(other := reopened(memory))
    assert run_sql(file, "SELECT count(*) FROM sessions") == [(0,)]
    assert "newer Lorewell. Upgrade" in problems()[0]
    with Served(other.wiki) as served:
        refusal = served.client(used).get("/api/whoami")
    assert refusal.status_code == 503 and "lorewell doctor" in refusal.text


def test_a_server_says_that_damage_took_its_tokens(memory, used):
    DAMAGE["no header"](memory.wiki.state.file)
    with Served(reopened(memory).wiki) as served:
        refusal = served.client(used).get("/api/whoami")
    assert refusal.status_code == 401 and "Damage has lost" in refusal.text
    assert "lorewell token list" in problems()[0]


def test_a_garbled_token_opens_nothing(memory, used):
    run_sql(memory.wiki.state.file, "UPDATE tokens SET access = 'reaX'")
    assert tokens.find(memory.wiki, tokens.digest_of(used)) is None


def test_no_grant_goes_to_a_stand_in(memory, used, repo, unwritable):
    write(repo, {".lorewell.toml": 'persona = "reviewer"'})
    unwritable()
    other = reopened(memory)
    state = other.wiki.state
    for attempt in (
        lambda: tokens.create(other, "bob"),
        lambda: tokens.revoke(other.wiki, "ann"),
        lambda: state.database.rows("INSERT INTO llm_consents (project) VALUES ('shop')"),
        lambda: project_match.approve_claims(other.identity, other.scopes, state),
        lambda: state.purge(["cents"]),
    ):
        with pytest.raises(StateUnavailable, match=r"not saved: .*Read-only file system"):
            attempt()
    state.set("for now", 1)
    assert state.get("for now") == 1 and memory.wiki.state.get("for now") is None


def test_a_stand_in_follows_the_files_tokens_and_gives_way_to_it(
    memory, used, unwritable, monkeypatch
):
    prepare = state_file.prepare
    unwritable()
    other = reopened(memory)
    for _ in range(3):
        assert tokens.find(other.wiki, tokens.digest_of(used))
    tokens.revoke(memory.wiki, "ann")
    assert tokens.find(other.wiki, tokens.digest_of(used)) is None
    monkeypatch.setattr(state_file, "prepare", prepare)
    tokens.create(other, "bob")
    assert [token.name for token in tokens.list_tokens(memory.wiki)] == ["bob"]


def test_purging_reaches_a_table_that_is_added_later_and_the_damaged_copy(memory, used):
    state = memory.wiki.state
    state.database.rows("CREATE TABLE later (number INTEGER, text TEXT)")
    state.database.rows("INSERT INTO later VALUES (1, 'a quokka here'), (2, 'other')")
    state.set("note", {"said": 'the "quokka" é'})
    state.file.with_suffix(".damaged").write_text("quokka")
    state.purge(["a quokka", '"quokka" é', "ann"])
    assert [row["number"] for row in state.database.rows("SELECT * FROM later")] == [2]
    assert not any(b"quokka" in file.read_bytes() for file in state.file.parent.glob("state*"))
    assert tokens.list_tokens(memory.wiki)


def check_the_programs_work(mounts, repo):
    assert "integer cents" in mounts.lorewell("search", "prices").stdout
    assert "integer cents" in mounts.lorewell("show", "Prices are cents").stdout
    assert "integer cents" in mounts.lorewell("briefing").stdout
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "a"})
    told = mounts.lorewell("claude", program="lorewell-hook", input=event)
    assert "integer cents" in told.stdout
    assert "ann" in mounts.lorewell("token", "list").stdout
    assert "not saved" in mounts.lorewell("token", "create", "bob", ok=False).stderr
    assert "Make room on its disk, or allow" in mounts.lorewell("doctor", ok=False).stdout


@pytest.mark.slow
def test_a_read_only_home(memory, used, repo, mounts, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    mounts.make_read_only(memory.wiki.home.parent)
    check_the_programs_work(mounts, repo)


@pytest.mark.slow
def test_a_full_disk(memory, used, repo, home, mounts, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    mounts.make_small(home)
    for file in mounts.seen(home).rglob("*.db-*"):
        if file.name.endswith("-shm") or not file.stat().st_size:
            file.unlink()  # As when no process has them open.
    mounts.fill(home)
    check_the_programs_work(mounts, repo)


@pytest.mark.slow
def test_on_a_nearly_full_disk_an_edit_is_reported_as_it_went(
    memory, used, home, mounts, monkeypatch, tmp_path
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    page = home / "wiki" / reader.read(memory, "Prices are cents").path
    mounts.make_small(home)
    outcomes = set()
    for spare in (0, 8, 16, 40, 72, 110, 160):
        mounts.fill(home, spare * 1024)
        done = mounts.lorewell("edit", page.stem, "--append", f"Line {spare}.", ok=None)
        is_saved = f"Line {spare}." in mounts.seen(page).read_text()
        assert is_saved == (done.returncode == 0), done.stderr
        outcomes.add(is_saved)
    assert outcomes == {True, False}
    (mounts.seen(home) / ".filler").unlink()
    assert "Prices are cents" in mounts.lorewell("search", "line").stdout
    mounts.lorewell("doctor", "--fix")
