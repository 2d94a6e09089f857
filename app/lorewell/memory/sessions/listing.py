"""Lists every session: those whose events are stored, and those of which only a page is left."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import session_store
from lorewell.memory.sessions.page_turns import Turn, turns_of
from lorewell.memory.sessions.session_store import Event, Session
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import Entry

_STORED_KINDS = ("prompt", "reply", "refusal", "aside", "plan", "report", "summary", "answer")


def list_sessions(memory: Memory, all: bool = False, limit: int = 50) -> list[Session]:
    """List sessions, latest first, in the caller's project or folder unless `all`."""
    found = {session.id: session for session in session_store.list_sessions(memory, all, limit)}
    for page in _pages(memory, all, 2 * limit):
        name = page.fields.text("session")
        if name not in found and (all or _is_here(memory, page)):
            found[name] = session_store.get(memory, name) or _of_page(memory, page)
    return sorted(found.values(), key=lambda session: -session.last)[:limit]


def find_session(memory: Memory, name: str) -> Session:
    """Find a session, stored or with only a page, by its id or the start or end of it."""
    try:
        return session_store.find_session(memory, name)
    except NotFound:
        ids = {known for known, _ in memory.lookup.facts("session")}
        wanted = name.strip().lower()
        named = [
            known
            for known in ids
            if wanted and wanted in (known[: len(wanted)], known[-len(wanted) :])
        ]
        pages = pages_of(memory, wanted if wanted in ids else named[0]) if named else []
        if not pages or (len(named) > 1 and wanted not in ids):
            raise
        return _of_page(memory, pages[0])


def pages_of(memory: Memory, session_id: str) -> list[Entry]:
    """Return a session's pages, captured or imported, oldest first."""
    entries = memory.lookup.entries(memory.lookup.having(["session"], session_id))
    pages = (entry for entry in entries if entry.type == "session" and memory.can_see_page(entry))
    return sorted(pages, key=lambda page: (page.created, len(page.path), page.path))


def text_of(memory: Memory, session: Session) -> str:
    """Return the joined bodies of a session's pages."""
    paths = [page.path for page in pages_of(memory, session.id)]
    bodies = memory.lookup.bodies(paths)
    return "\n".join(bodies.get(path, "") for path in paths)


def with_events(memory: Memory, session: Session) -> Session:
    """Rebuild and store the events of a session that has only a page, as far as possible."""
    if session.latest:
        return session
    turns = turns_of(text_of(memory, session))
    events = [event for turn in turns for event in _events(session, turn)]
    return session_store.restore(memory, session, events)


def _pages(memory: Memory, all: bool, limit: int) -> list[Entry]:
    reach = Reach(all=all, types=("session",), include_expired=True, team=False)
    return [p for p in queries.list_pages(memory, reach, limit) if p.fields.text("session")]


def _is_here(memory: Memory, page: Entry) -> bool:
    scope = memory.scopes.place(page.path).scope
    return bool(scope and scope.project) or page.fields.text("folder") == memory.caller.cwd


def _of_page(memory: Memory, page: Entry) -> Session:
    scope = memory.scopes.place(page.path).scope
    text = page.fields.text
    return Session(
        id=text("session"),
        agent=text("agent"),
        model=text("model"),
        folder=text("folder"),
        local="@" not in text("session"),
        project=scope.project if scope else "",
        persona=scope.persona if scope else "",
        started=page.created,
        last=page.updated,
        ended=True,
    )


def _events(session: Session, turn: Turn) -> Iterator[Event]:
    hour, minute = map(int, turn.clock.split(":"))
    day = datetime.fromtimestamp(session.started, UTC)
    blank = Event(
        0, session.id, day.replace(hour=hour % 24, minute=minute % 60).timestamp(), "prompt", "", ""
    )
    said = [remark for remark in turn.remarks if remark.kind in _STORED_KINDS]
    told = [(remark.kind, remark.text) for remark in said]
    told[1:1] = [("edited", path) for path in turn.changed]
    told[1:1] = [("command", command) for command in turn.commands]
    return (replace(blank, kind=kind, text=text) for kind, text in told)  # type: ignore[arg-type]
