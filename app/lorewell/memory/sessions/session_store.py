"""The sessions that agents ran on this machine, and the events captured from each."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Place, Scope
from lorewell_indexer.database import Database
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.paths import fold

Kind = Literal["prompt", "read", "edited", "wrote", "command", "failure", "commit", "answer"]
FILE_KINDS = ("read", "edited", "wrote")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, agent TEXT, model TEXT, folder TEXT, local INTEGER, project TEXT,
    persona TEXT, started REAL, last REAL, ended INTEGER DEFAULT 0, process TEXT DEFAULT '',
    prompts INTEGER DEFAULT 0, checkout TEXT DEFAULT '', refiled INTEGER DEFAULT 0,
    latest INTEGER DEFAULT 0, written INTEGER DEFAULT 0, handed INTEGER DEFAULT 0
);
CREATE INDEX IF NOT EXISTS sessions_by_time ON sessions (last);
CREATE INDEX IF NOT EXISTS sessions_unhanded ON sessions (last) WHERE latest > handed;
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY, session TEXT, time REAL, kind TEXT, text TEXT, detail TEXT, key TEXT,
    UNIQUE (session, key)
);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session)
"""
_EVENT_COLUMNS = "id, session, time, kind, text, detail"
_MAX_WORDS = 12


@dataclass(frozen=True)
class Session:
    id: str
    agent: str
    model: str
    folder: str  # where it started
    local: bool  # whether that folder is on this machine
    project: str  # empty until the project exists, and for a folder that has none
    persona: str
    started: float
    last: float
    ended: bool
    process: str  # the host's process and when it began, where known
    prompts: int
    checkout: str  # the repository that a session in a throwaway folder mostly touched
    refiled: bool  # its project is settled, whatever it touches from here on
    latest: int  # its last event
    written: int  # the last event that its page holds
    handed: int  # the last event that a handoff covers


_COLUMNS = ", ".join(field.name for field in fields(Session))
_IS_FLAG = [field.type is bool for field in fields(Session)]


@dataclass(frozen=True)
class Event:
    """`text` is a prompt, an answer, a path, a command or a commit's subject."""

    id: int
    session: str
    time: float
    kind: Kind
    text: str
    detail: str  # a failure's error, or a commit's id


def database(memory: Memory) -> Database:
    return memory.wiki.state.using(_SCHEMA)


def select(
    memory: Memory, test: str = "1", *values: object, limit: int = -1, hidden: bool = False
) -> list[Session]:
    """Most lately active first. `hidden` takes in those that the caller may not see."""
    sql = f"SELECT {_COLUMNS} FROM sessions WHERE {test} ORDER BY last DESC, rowid DESC"
    found = []
    for row in database(memory).rows(sql, values):
        session = _session(row)
        if hidden or memory.may_see(Place(Scope("", session.project, session.persona))):
            found.append(session)
        if len(found) == limit:
            break
    return found


def get(memory: Memory, session_id: str) -> Session | None:
    return next(iter(select(memory, "id = ?", session_id, hidden=True)), None)


def update(memory: Memory, session_id: str, **values: object) -> None:
    settings = ", ".join(f"{column} = ?" for column in values)
    database(memory).rows(
        f"UPDATE sessions SET {settings} WHERE id = ?", [*values.values(), session_id]
    )


def list_sessions(memory: Memory, all: bool = False, limit: int = 50) -> list[Session]:
    """Those with anything captured, in the caller's project or folder unless `all`."""
    found = select(memory, "latest > 0")
    return [session for session in found if all or is_here(memory, session)][:limit]


def find_session(memory: Memory, name: str) -> Session:
    """By its id, or the start or the end of it."""
    name = name.strip()
    test = "substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1)) = ?1"
    found = (select(memory, "id = ?", name) or select(memory, test, name)) if name else []
    if not found:
        raise NotFound(f"There is no session {name!r}. See `lorewell session list --all`.")
    if len(found) > 1:
        raise Invalid(f"{name!r} could mean {len(found)} sessions. Give more of the id.")
    return found[0]


def is_here(memory: Memory, session: Session) -> bool:
    """Whether it ran in the caller's project or, failing one, in the caller's folder."""
    if session.local and session.folder == memory.caller.cwd:
        return True
    project = memory.project if session.project else None
    return project is not None and memory.scopes.project(session.project) == project


def running_session(memory: Memory) -> Session | None:
    """The caller's own. A host that names none is taken for its agent's latest in this folder."""
    caller = memory.caller
    named = get(memory, caller.session) if caller.session else None
    if named and not named.ended:
        return named
    if caller.kind != "agent" or (caller.session and named is None):
        return None
    test = "NOT ended AND local AND agent = ? AND folder = ?"
    return next(iter(select(memory, test, caller.name, caller.cwd, limit=1)), None)


def events(memory: Memory, session_id: str, after: int = 0) -> list[Event]:
    """Oldest first."""
    sql = f"SELECT {_EVENT_COLUMNS} FROM events WHERE session = ? AND id > ? ORDER BY id"
    return [Event(*row) for row in database(memory).rows(sql, [session_id, after])]


def search_events(memory: Memory, text: str, limit: int = 5, all: bool = False) -> list[Event]:
    """The newest events that hold every word. It is for when no page matches."""
    words = [word.strip("\"'?!.,;:()") for word in fold(text).split()]
    words = [word for word in words if word and word not in STOP_WORDS][:_MAX_WORDS]
    if not words:
        return []
    allowed = {session.id for session in list_sessions(memory, all, limit=10**9)}
    # SQLite folds ASCII alone, so it only narrows the search.
    plain = [word for word in words if word.isascii()]
    tests = " AND ".join(["1", *("instr(lower(text || ' ' || detail), ?)" for _ in plain)])
    sql = f"SELECT {_EVENT_COLUMNS} FROM events WHERE {tests} ORDER BY id DESC"
    found = []
    for event in (Event(*row) for row in database(memory).rows(sql, plain)):
        held = fold(f"{event.text} {event.detail}")
        if event.session in allowed and not any(word not in held for word in words):
            found.append(event)
        if len(found) == limit:
            break
    return found


def forget_before(memory: Memory, moment: float) -> None:
    """Drop the sessions last active before then. Their pages stay."""
    with database(memory).transaction() as db:
        old = "SELECT id FROM sessions WHERE last < ? AND latest <= written"
        db.execute(f"DELETE FROM events WHERE session IN ({old})", [moment])
        db.execute(f"DELETE FROM sessions WHERE id IN ({old})", [moment])


def acting_as(memory: Memory, session: Session) -> Memory:
    """The wiki as the session's own agent saw it."""
    return memory.acting(
        kind="agent",
        name=session.agent,
        session=session.id,
        model=session.model,
        cwd=session.folder if session.local else "",
        project=session.project,
        persona=session.persona,
        request_key="",
    )


def _session(row: Any) -> Session:
    values: Any = (bool(v) if is_flag else v for is_flag, v in zip(_IS_FLAG, row, strict=True))
    return Session(*values)
