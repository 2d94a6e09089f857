"""Keeps each session's page. Turns are only ever added, so an edit by hand stays."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, Scope, holds_prompts
from lorewell.memory.pages.headers import new_id, provenance
from lorewell.memory.pages.placement import choose_scope, free_path
from lorewell.memory.sessions import descriptions, digests, listing, session_store, visits
from lorewell.memory.sessions.page_turns import Turn, turns_of
from lorewell.memory.sessions.scratch_folders import is_throwaway
from lorewell.memory.sessions.session_store import Event, Session
from lorewell.memory.sessions.visits import Visit
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_under, slug

# The header key that holds the last event on the page.
_MARK = "captured"
VISITED = "visited"  # the header key of a page in another project than the session's own
CHANGED = "changed"  # the header key that lists the files which the session changed
MAX_CHANGED = 60
# The header key that says by which rules the title and the description were drawn, and today's.
DESCRIBED = "described"
DESCRIBER = "2"
_MAX_PAGE_CHARS = 200_000


def pages_of(memory: Memory, session_id: str) -> list[Entry]:
    """Return a session's captured pages, oldest first, archived too.

    A very long one has several.
    """
    entries = memory.lookup.entries(memory.lookup.having(["session"], session_id))
    pages = (e for e in entries if _MARK in e.fields and e.type == "session")
    return sorted(pages, key=lambda entry: entry.fields.number(_MARK, 0))


def page_of(memory: Memory, session_id: str) -> Entry | None:
    """Its latest page that is not archived."""
    pages = reversed(pages_of(memory, session_id))
    return next((page for page in pages if not memory.scopes.place(page.path).archived), None)


def page_in(memory: Memory, visit: Visit, scope: Scope) -> Entry | None:
    """The page that a visit's next turn is added to. The session's own may have been moved."""
    pages = [p for p in pages_of(memory, visit.session.id) if not is_under(p.path, ARCHIVE)]
    inside = [page for page in pages if is_under(page.path, scope.folder)]
    moved = [page for page in pages if visit.is_own and not page.fields.flag(VISITED)]
    return next(reversed(inside or moved), None)


def digest(memory: Memory, session: Session) -> str:
    """The whole session as Markdown, from its events or else from its pages."""
    events = visits.whole(memory, session)
    return (
        digests.turns_text(events, root_of(memory, session))
        if events
        else listing.text_of(memory, session)
    )


def title_of(memory: Memory, session: Session) -> str:
    if events := session_store.events(memory, session.id):
        return descriptions.title(digests.turns_from(events))
    return next((undated(page.title) for page in listing.pages_of(memory, session.id)), "")


def root_of(memory: Memory, session: Session) -> str:
    """The folder that the session's paths are given from."""
    identity = session_store.acting_as(memory, session).identity
    top = identity and (identity.checkout or identity.folder)
    is_above = top and Path(session.folder).is_relative_to(top)
    return session.checkout or (str(top) if is_above else session.folder)


def scope_of(memory: Memory, visit: Visit) -> Scope:
    """Return the scope in which a visit is filed. Creating one is a change that git records."""
    session = visit.session
    own = session_store.acting_as(memory, session)
    homeless = not session.project and (not session.local or is_throwaway(own))
    with own.change(reviewed=False) as draft:
        scope = choose_scope(
            own, draft, ("persona" if own.persona else "global") if homeless else ""
        )
        draft.describe(f"Start {scope.label}")
    if visit.is_own and scope.project != session.project:
        session_store.update(memory, session.id, project=scope.project)
    return scope


def write_page(memory: Memory, session: Session) -> None:
    """Add the events that the page does not hold yet. A session with none leaves nothing."""
    if session.latest <= session.written:
        return
    due = [v for v in visits.visits(memory, session) if v.events[-1].id > session.written]
    filed = [(visit, scope_of(memory, visit)) for visit in due]
    own = session_store.acting_as(memory, session)
    recorded = memory.config.sync.sessions
    with own.change("Record a session", recorded=recorded, reviewed=False) as draft:
        # Read under the lock, as another process may have just done this.
        marks = [int(page.fields.number(_MARK, 0)) for page in pages_of(own, session.id)]
        for visit, scope in filed:
            fresh = [event for event in visit.events if event.id > max([session.written, *marks])]
            if fresh and digests.turns_text(visit.events, "", after=fresh[0].id - 1):
                _add_turns(
                    session_store.acting_as(memory, visit.session), draft, visit, scope, fresh
                )
    written = max([session.latest, *(visit.events[-1].id for visit in due)])
    session_store.update(memory, session.id, written=written)


def _add_turns(
    memory: Memory, draft: Draft, visit: Visit, scope: Scope, fresh: Sequence[Event]
) -> None:
    session = visit.session
    everything = visit.events
    root = root_of(memory, session)
    page = page_in(memory, visit, scope)
    turns = digests.turns_text(everything, root, after=fresh[0].id - 1)
    read_back = digests.turns_from(everything, root)
    books: dict[str, Value] = {
        "description": descriptions.description(read_back),
        "updated": stamp_of(fresh[-1].time),
        _MARK: str(fresh[-1].id),
        DESCRIBED: DESCRIBER,
    }
    if changed := digests.changed_files(everything, root):
        books[CHANGED] = changed[:MAX_CHANGED]
    if memory.identity and (branch := memory.identity.head()[0]):
        books["branch"] = memory.redact(branch)
    # A page that was moved out of `sessions/` is in git, where prompts do not belong.
    if page and holds_prompts(page.path) and draft.exists(page.path):
        with contextlib.suppress(Invalid):  # One that can no longer be edited gets a successor.
            if len(text := draft.text(page.path)) < _MAX_PAGE_CHARS:
                books |= _better_title(page, read_back)
                for dead in digests.amended_away(everything):
                    text = (
                        text.replace(f"{digests.commit_line(dead)}\n", "") if dead.detail else text
                    )
                draft.write(page.path, edits.set_fields(edits.append(text, f"\n{turns}"), books))
                return
    day = datetime.fromtimestamp(fresh[0].time, UTC).date()
    name = f"{day}-{slug(session.agent)}-{short_id(session.id)}"
    title = f"Session {day}: {descriptions.title(turns_of(turns)) or session.agent}"
    header = {"id": new_id(memory.now()), "title": title, "type": "session", "description": ""}
    header |= {} if visit.is_own else {VISITED: "true"}
    stamps = provenance(memory) | {"created": stamp_of(fresh[0].time)}
    path = free_path(memory, draft, f"{scope.folder}/sessions", name)
    draft.write(path, edits.new_page(header | stamps | books, turns))


def _better_title(page: Entry, turns: Sequence[Turn]) -> dict[str, Value]:
    """Return a new title for the header, as a session often opens with small talk.

    A title that a person changed stays.
    """
    lead, _, name = page.title.partition(": ")
    now = descriptions.title(turns)
    is_ours = name != now and descriptions.is_drawn_from(name, turns)
    return {"title": f"{lead}: {now}"} if now and is_ours else {}


def undated(title: str) -> str:
    """Strip the "Session DATE: " prefix from a title, for where the day is shown anyway."""
    return re.sub(r"^Session \d{4}-\d\d-\d\d: ", "", title)


def short_id(session_id: str) -> str:
    """Shorten a session's id to its end, since some hosts start theirs with the time."""
    return re.sub(r"[^a-z0-9]", "", session_id.partition("@")[0].lower())[-8:] or "session"
