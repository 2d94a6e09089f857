"""The sessions that agents ran on this machine, and the events captured from each."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.index.lookup import IN_LIST, as_list
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.paths import fold

Kind = Literal[
    "prompt", "reply", "refusal",  # the user's words
    "aside", "plan", "report", "summary", "answer",  # the agent's
    "read", "edited", "wrote", "search", "command", "failure", "commit", "amended",
    "started", "outcome",  # a command in the background, and how it ended
]  # fmt: skip
FILE_KINDS = ("read", "edited", "wrote")
CHANGE_KINDS = ("edited", "wrote")
SCRIPTED = "script"  # the detail of a prompt that no person typed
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
    process: str = ""  # the host's process and when it began, where known
    prompts: int = 0
    checkout: str = ""  # the repository that a session in a throwaway folder mostly touched
    refiled: bool = False  # its project is settled, whatever it touches from here on
    latest: int = 0  # its last event
    written: int = 0  # the last event that its page holds
    handed: int = 0  # the last event that a handoff covers
    learned: int = 0  # the last event that has been learned from
    current: str = ""  # the folder that its agent is in now


@dataclass(frozen=True)
class Event:
    """One captured event. `text` is what was said, a path, a command or a commit's message."""

    id: int
    session: str
    time: float
    kind: Kind
    text: str
    detail: str  # an error, the id of a commit or a task, or what the user replied to
    checkout: str = ""  # the top of the one in which it took place
    repository: str = ""  # as `Identity.repository`


def touch(memory: Memory, folder: str, process: str, *, reopens: bool, prompts: bool) -> None:
    """Create the caller's session, or update its last activity."""
    caller = memory.caller
    project = memory.project
    now = memory.now()
    memory.wiki.state.database.rows(
        """INSERT INTO sessions (id, agent, model, folder, local, project, persona, started, last,
                                 process, prompts, current)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?9, ?10, ?4)
           ON CONFLICT (id) DO UPDATE SET
               current = ?4, last = ?8, prompts = prompts + ?10, ended = ended AND NOT ?11,
               model = iif(?3 = '', model, ?3), process = iif(?11, ?9, process),
               project = iif(project = '' AND folder = ?4 AND NOT refiled, ?6, project)""",
        [
            *(caller.session, caller.name, caller.model, folder, caller.is_local),
            *(project.project if project else caller.project, memory.persona, now),
            *(process, prompts, reopens),
        ],
    )


def add_events(
    memory: Memory, rows: list[tuple[Kind, str, str]], key: str, skips_repeat: bool
) -> None:
    """Store kinds, texts and details in the caller's session, once for each `key`."""
    session = memory.caller.session
    now = memory.now()
    if not rows:
        return
    identity = memory.identity if memory.folder_in_wiki is None else None
    repository = identity.repository if identity else ""
    checkout = str(identity.checkout or identity.folder) if identity and repository else ""
    with memory.wiki.state.database.transaction() as db:
        sql = "SELECT kind, text, detail FROM events WHERE session = ? ORDER BY id DESC LIMIT ?"
        if skips_repeat and list(map(tuple, db.execute(sql, [session, len(rows)])))[::-1] == rows:
            return
        for row in rows:
            digest = hashlib.sha256(ascii((key, *row)).encode()).hexdigest()[:16]
            # Ids follow the clock, so a page's mark stays valid if this file is ever lost.
            db.execute(
                """INSERT OR IGNORE INTO events
                       (id, session, time, kind, text, detail, key, checkout, repository)
                   VALUES (
                       max(?1, coalesce((SELECT max(id) FROM events), 0) + 1,
                           (SELECT latest FROM sessions WHERE id = ?2) + 1),
                       ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)""",
                [int(now * 1000), session, now, *row, digest, checkout, repository],
            )
        db.execute(
            """UPDATE sessions SET latest = (SELECT max(id) FROM events WHERE session = ?1)
               WHERE id = ?1""",
            [session],
        )


def restore(memory: Memory, session: Session, events: Sequence[Event]) -> Session:
    """Store a finished session and its events, with its page, handoff and lessons marked done."""
    with memory.wiki.state.database.transaction() as db:
        [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM events")
        for number, event in enumerate(events, 1):
            row = vars(event) | {"id": last + number, "key": str(number)}
            db.execute(*insertion("INSERT OR IGNORE", "events", row))
        marks = dict.fromkeys(("latest", "written", "handed", "learned"), last + len(events))
        db.execute(*insertion("REPLACE", "sessions", vars(session) | marks | {"refiled": True}))
    return get(memory, session.id) or session


def captured(memory: Memory, hidden: bool = False) -> list[Session]:
    """Return the sessions with any event. `hidden` includes those the caller may not see."""
    return _select(memory, "latest > 0", hidden=hidden)


def unhanded(memory: Memory, hidden: bool = False) -> list[Session]:
    """Return the sessions, other than the caller's, with events that no handoff covers."""
    return _select(memory, "latest > handed AND id != ?", memory.caller.session, hidden=hidden)


def unlearned(memory: Memory) -> list[Session]:
    """Return the sessions with events not yet learned from, whoever may see them."""
    return _select(memory, "latest > learned", hidden=True)


def active_since(memory: Memory, moment: float) -> list[Session]:
    return _select(memory, "last >= ?", moment)


def get(memory: Memory, session_id: str) -> Session | None:
    return next(iter(_select(memory, "id = ?", session_id, hidden=True)), None)


def update(memory: Memory, session_id: str, **values: object) -> None:
    settings = ", ".join(f"{column} = ?" for column in values)
    memory.wiki.state.database.rows(
        f"UPDATE sessions SET {settings} WHERE id = ?", [*values.values(), session_id]
    )


def list_sessions(memory: Memory, all: bool = False, limit: int = 50) -> list[Session]:
    """List the sessions with any event, in the caller's project or folder unless `all`."""
    found = captured(memory)
    return [session for session in found if all or is_here(memory, session)][:limit]


def find_session(memory: Memory, name: str) -> Session:
    """Find a stored session by its id, or the start or the end of it."""
    name = name.strip()
    test = "substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1)) = ?1"
    found = (_select(memory, "id = ?", name) or _select(memory, test, name)) if name else []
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
    """Return the caller's running session.

    If the host names none, it is the agent's latest in this folder.
    """
    caller = memory.caller
    named = get(memory, caller.session) if caller.session else None
    if named and not named.ended:
        return named
    if caller.kind != "agent" or (caller.session and named is None):
        return None
    test = "NOT ended AND local AND agent = ? AND folder = ?"
    return next(iter(_select(memory, test, caller.name, caller.cwd)), None)


def events(memory: Memory, session_id: str, after: int = 0) -> list[Event]:
    """Return a session's events after the id `after`, oldest first."""
    sql = "SELECT * FROM events WHERE session = ? AND id > ? ORDER BY id"
    return records(Event, memory.wiki.state.database.rows(sql, [session_id, after]))


def last_exchange(memory: Memory) -> tuple[str, str]:
    """The last prompt of the caller's session, and the answer to it if there was one."""
    sql = """SELECT kind, text FROM events WHERE session = ? AND kind IN ('prompt', 'answer')
             ORDER BY id DESC LIMIT 2"""
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session])
    request = next((row["text"] for row in rows if row["kind"] == "prompt"), "")
    return request, rows[0]["text"] if rows and rows[0]["kind"] == "answer" else ""


def events_of_kinds(memory: Memory, kinds: Sequence[str]) -> list[Event]:
    """Return the events of these kinds in the caller's session, oldest first."""
    sql = f"SELECT * FROM events WHERE session = ? AND kind {IN_LIST} ORDER BY id"
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session, as_list(kinds)])
    return records(Event, rows)


def latest_events(memory: Memory, most: int) -> list[Event]:
    """The last events of the caller's session, oldest first."""
    sql = "SELECT * FROM events WHERE session = ? ORDER BY id DESC LIMIT ?"
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session, most])
    return records(Event, rows)[::-1]


def last_repository_folder(memory: Memory) -> str:
    """The checkout in which the caller's session last did more than read, or else last read."""
    sql = """SELECT checkout FROM events WHERE session = ? AND checkout != ''
             ORDER BY kind = 'read', id DESC LIMIT 1"""
    rows = memory.wiki.state.database.rows(sql, [memory.caller.session])
    return rows[0]["checkout"] if rows and os.path.isdir(rows[0]["checkout"]) else ""


def failures_with(memory: Memory, line: str, since: float) -> list[Event]:
    """The failures in any session whose error holds this line, newest first."""
    # Ids follow the clock, so they narrow the scan.
    sql = """SELECT * FROM events WHERE id >= ? AND kind = 'failure' AND instr(detail, ?)
             ORDER BY id DESC LIMIT 20"""
    return records(Event, memory.wiki.state.database.rows(sql, [int(since * 1000), line]))


def commands_since(memory: Memory, event_id: int) -> list[Event]:
    """The commands that have succeeded in any session since this event."""
    sql = "SELECT * FROM events WHERE id > ? AND kind = 'command' ORDER BY id LIMIT 2000"
    return records(Event, memory.wiki.state.database.rows(sql, [event_id]))


def last_change_by_another(memory: Memory, file: str) -> Event | None:
    """The latest change to a file by another session, since the caller's session began."""
    sql = """SELECT * FROM events WHERE kind IN ('edited', 'wrote') AND text = ?1 AND session != ?2
             AND time >= (SELECT started FROM sessions WHERE id = ?2) ORDER BY time DESC LIMIT 1"""
    rows = memory.wiki.state.database.rows(sql, [file, memory.caller.session])
    return next(iter(records(Event, rows)), None)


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
    sql = f"SELECT * FROM events WHERE {tests} ORDER BY id DESC"
    found = []
    for event in records(Event, memory.wiki.state.database.rows(sql, plain)):
        held = fold(f"{event.text} {event.detail}")
        if event.session in allowed and not any(word not in held for word in words):
            found.append(event)
        if len(found) == limit:
            break
    return found


def forget_before(memory: Memory, moment: float) -> None:
    """Drop the sessions last active before then. Their pages stay."""
    with memory.wiki.state.database.transaction() as db:
        old = "SELECT id FROM sessions WHERE last < ? AND latest <= written"
        db.execute(f"DELETE FROM events WHERE session IN ({old})", [moment])
        db.execute(f"DELETE FROM sessions WHERE id IN ({old})", [moment])


def acting_as(memory: Memory, session: Session) -> Memory:
    """Return a `Memory` whose caller is the session's own agent."""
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


def _select(memory: Memory, test: str, *values: object, hidden: bool = False) -> list[Session]:
    """Return the sessions that pass an SQL test, the most recently active first."""
    sql = f"SELECT * FROM sessions WHERE {test} ORDER BY last DESC, rowid DESC"
    found = records(Session, memory.wiki.state.database.rows(sql, values))
    return [session for session in found if hidden or _is_seen(memory, session)]


def _is_seen(memory: Memory, session: Session) -> bool:
    is_in_reach = memory.may_see_project(session.project, session.persona)
    return is_in_reach and memory.audience.sees_session(session.id, session.project)
