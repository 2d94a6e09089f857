"""Refiles sessions, and the pages that they wrote, under the project that they were about."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.mail import handoffs
from lorewell.memory.pages.page_moves import Plan, apply_moves
from lorewell.memory.pages.placement import choose_scope, ensure_persona, free_path, own_project
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import listing, session_store
from lorewell.memory.sessions.scratch_folders import touched_checkout
from lorewell.memory.sessions.session_pages import VISITED, pages_of
from lorewell.memory.sessions.session_store import Session
from lorewell_indexer.errors import NotFound
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import parent, stem


def move_session(memory: Memory, session: str, project: str, dry_run: bool = False) -> Plan:
    """Move a session's page and handoffs, and file the rest of it there too.

    The pages that it saved stay: they were filed on purpose.
    """
    found = listing.find_session(memory, session)
    return _refile(memory, f"session {found.id}", [found], [], project, dry_run)


def move_sessions(memory: Memory, source: str, project: str, dry_run: bool = False) -> Plan:
    """Move every session of a project, by default the caller's. Imported ones go too."""
    if (origin := memory.scopes.project(source) if source else memory.project) is None:
        lack = f"There is no project {source!r}" if source else "This folder has no project"
        raise NotFound(f"{lack}. Give --from one that `lorewell project list` shows.")
    captured = session_store.captured(memory)
    sessions = [s for s in captured if s.project and memory.scopes.project(s.project) == origin]
    reach = Reach(folder=f"{origin.folder}/sessions", all=True, include_expired=True)
    pages = [entry for entry in queries.list_pages(memory, reach) if entry.type == "session"]
    if not (sessions or pages):
        raise NotFound(f"{origin.project} has no sessions.")
    return _refile(memory, f"the sessions of {origin.project}", sessions, pages, project, dry_run)


def _refile(
    memory: Memory,
    what: str,
    sessions: list[Session],
    pages: list[Entry],
    project: str,
    dry_run: bool,
) -> Plan:
    with memory.change(f"Move {what} to {project}") as draft:
        memory.wiki.refresh()
        target = choose_scope(memory.acting(persona=""), draft, "project", project)
        files = [*(entry for session in sessions for entry in _own_files(memory, session)), *pages]
        once = list({entry.path: entry for entry in files}.values())
        plan = apply_moves(memory, draft, _moves(memory, draft, once, target))
        if dry_run:
            draft.after.clear()
            return plan
    for session in sessions:
        session_store.update(memory, session.id, project=target.project, refiled=True)
    return plan


def relocate(memory: Memory, dry_run: bool = False) -> Plan:
    """Move what sessions in throwaway folders left behind to the project that each touched."""
    touched = ((s, touched_checkout(memory, s)) for s in session_store.captured(memory))
    strays = [(s, top) for s, top in touched if top and (s.checkout or not s.refiled)]
    filed: list[tuple[Session, str, str]] = []
    with memory.change("Relocate pages from throwaway folders") as draft:
        moves: dict[str, str] = {}
        for session, checkout in strays:
            if target := own_project(memory.acting(cwd=checkout, project=""), draft):
                files = _unvisited(memory, session) + _saved_pages(memory, session)
                moves |= _moves(memory, draft, files, target, moves)
                filed.append((session, checkout, target.project))
        plan = apply_moves(memory, draft, moves)
        if dry_run or not plan.moves:
            draft.after.clear()
            return plan
    for session, checkout, project in filed:
        session_store.update(memory, session.id, project=project, checkout=checkout, refiled=True)
    return plan


def follow_touches(memory: Memory, session: Session) -> Session:
    """Refile a session that started in no project under the one that it has mostly touched."""
    if session.refiled or not (checkout := touched_checkout(memory, session)):
        return session
    there = session_store.acting_as(memory, session).acting(cwd=checkout, project="")
    with there.change(f"File a session under {checkout}", reviewed=False) as draft:
        if (target := own_project(there, draft)) is None:
            return session
        draft.note.summary = f"File a session under {target.project}"
        apply_moves(there, draft, _moves(there, draft, _unvisited(there, session), target))
    session_store.update(
        memory, session.id, project=target.project, checkout=checkout, refiled=True
    )
    return session_store.get(memory, session.id) or session


def working_project(memory: Memory) -> str:
    """Return the project that the session has mostly touched, if the caller's folder has none."""
    if memory.project or (session := session_store.running_session(memory)) is None:
        return ""
    session = follow_touches(memory, session)
    return session.project if session.refiled else ""


def _own_files(memory: Memory, session: Session) -> list[Entry]:
    return listing.pages_of(memory, session.id) + handoffs.left_by(memory, session.id)


def _unvisited(memory: Memory, session: Session) -> list[Entry]:
    """Return a session's own files, except those it left in other repositories it worked in."""
    visited = [page.path for page in pages_of(memory, session.id) if page.fields.flag(VISITED)]
    scopes = tuple(f"{parent(parent(path))}/" for path in visited)
    return [entry for entry in _own_files(memory, session) if not entry.path.startswith(scopes)]


def _saved_pages(memory: Memory, session: Session) -> list[Entry]:
    """Return the session's pages that went to its folder's project for want of a better one."""
    own = memory.acting(cwd=session.folder, project="").project
    entries = memory.lookup.entries(memory.lookup.having(["session"], session.id))
    scopes = ((entry, memory.scopes.place(entry.path).scope) for entry in entries)
    return [entry for entry, scope in scopes if own and scope and scope.project == own.project]


def _moves(
    memory: Memory,
    draft: Draft,
    entries: list[Entry],
    project: Scope,
    planned: dict[str, str] | None = None,
) -> dict[str, str]:
    """Plan the moves of pages into a project.

    Each page keeps its place within the scope, and a persona's stays that persona's.
    """
    moves: dict[str, str] = {}
    for entry in entries:
        place = memory.scopes.place(entry.path)
        if place.scope is None or place.archived or place.scope.project == project.project:
            continue
        home = project.folder
        if place.scope.persona:
            home = f"{ensure_persona(memory, draft, place.scope.persona).folder}/{home}"
        folder = parent(home + entry.path.removeprefix(place.scope.folder))
        name = stem(entry.path)
        taken = {*(planned or {}).values(), *(p for o, p in moves.items() if o != entry.path)}
        while (path := free_path(memory, draft, folder, name)) in taken:
            name = f"{name}-2"
        moves[entry.path] = path
    return moves
