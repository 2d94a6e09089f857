"""Keeps each session's page. Turns are only ever added, so an edit by hand stays."""

import contextlib
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope, holds_prompts, is_scope_file
from lorewell.memory.pages.headers import STANDING, new_id, provenance
from lorewell.memory.pages.placement import choose_scope, free_path
from lorewell.memory.pages.updates import set_header
from lorewell.memory.sessions import digests, session_store
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.scratch_folders import is_throwaway
from lorewell.memory.sessions.session_store import Event, Session
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_page, slug

# The header key that holds the last event on the page.
_MARK = "captured"
CHANGED = "changed"  # the header key that lists the files which the session changed
MAX_CHANGED = 60
_MAX_PAGE_CHARS = 200_000


def pages_of(memory: Memory, session_id: str) -> list[Entry]:
    """Oldest first, archived ones too. A very long session has several."""
    entries = memory.lookup.entries(memory.lookup.having(["session"], session_id))
    pages = (e for e in entries if _MARK in e.fields and e.type == "session")
    return sorted(pages, key=lambda entry: entry.fields.number(_MARK, 0))


def page_of(memory: Memory, session_id: str) -> Entry | None:
    """The page that the next turn is added to."""
    pages = reversed(pages_of(memory, session_id))
    return next((page for page in pages if not memory.scopes.place(page.path).archived), None)


def digest(memory: Memory, session: Session) -> str:
    """The whole session as Markdown, from its events."""
    events = session_store.events(memory, session.id)
    return digests.turns_text(events, root_of(memory, session)) if events else ""


def root_of(memory: Memory, session: Session) -> str:
    """The folder that the session's paths are given from."""
    identity = session_store.acting_as(memory, session).identity
    top = identity and (identity.checkout or identity.folder)
    is_above = top and Path(session.folder).is_relative_to(top)
    return session.checkout or (str(top) if is_above else session.folder)


def scope_of(memory: Memory, session: Session) -> Scope:
    """Where the session is filed. A scope that has to be made is a change that git records."""
    own = session_store.acting_as(memory, session)
    homeless = not session.project and (not session.local or is_throwaway(own))
    with own.change(reviewed=False) as draft:
        scope = choose_scope(
            own, draft, ("persona" if own.persona else "global") if homeless else ""
        )
        draft.describe(f"Start {scope.label}")
    if scope.project != session.project:
        session_store.update(memory, session.id, project=scope.project)
    return scope


def write_page(memory: Memory, session: Session) -> None:
    """Add the events that the page does not hold yet. A session with none leaves nothing."""
    if session.latest <= session.written:
        return
    own, scope = session_store.acting_as(memory, session), scope_of(memory, session)
    recorded = memory.config.sync.sessions
    with own.change("Record a session", recorded=recorded, reviewed=False) as draft:
        # Read under the lock, as another process may have just done this.
        marks = [int(page.fields.number(_MARK, 0)) for page in pages_of(own, session.id)]
        everything = session_store.events(own, session.id)
        fresh = [event for event in everything if event.id > max([session.written, *marks])]
        if fresh:
            _add_turns(own, draft, session, scope, fresh, everything)
    _stamp_written_pages(own, fresh)
    session_store.update(memory, session.id, written=max([session.latest, *(e.id for e in fresh)]))


def _add_turns(
    memory: Memory,
    draft: Draft,
    session: Session,
    scope: Scope,
    fresh: Sequence[Event],
    everything: Sequence[Event],
) -> None:
    root, page = root_of(memory, session), page_of(memory, session.id)
    turns = digests.turns_text(fresh, root)
    books: dict[str, Value] = {
        "description": digests.description(everything, root),
        "updated": stamp_of(fresh[-1].time),
        _MARK: str(fresh[-1].id),
    }
    if changed := digests.changed_files(everything, root):
        books[CHANGED] = changed[:MAX_CHANGED]
    if memory.identity and (branch := memory.identity.head()[0]):
        books["branch"] = memory.redact(branch)
    # A page that was moved out of `sessions/` is in git, where prompts do not belong.
    if page and holds_prompts(page.path) and draft.exists(page.path):
        with contextlib.suppress(Invalid):  # One that can no longer be edited gets a successor.
            if len(text := draft.text(page.path)) < _MAX_PAGE_CHARS:
                books |= _better_title(page, everything, fresh[0].id)
                draft.write(page.path, edits.set_fields(edits.append(text, f"\n{turns}"), books))
                return
    day = datetime.fromtimestamp(fresh[0].time, UTC).date()
    name = f"{day}-{slug(session.agent)}-{short_id(session.id)}"
    title = f"Session {day}: {digests.title(fresh) or session.agent}"
    header = {"id": new_id(memory.now()), "title": title, "type": "session", "description": ""}
    stamps = provenance(memory) | {"created": stamp_of(fresh[0].time)}
    path = free_path(memory, draft, f"{scope.folder}/sessions", name)
    draft.write(path, edits.new_page(header | stamps | books, turns))


def list_changed_files(memory: Memory) -> None:
    """Give `changed` to the session pages that were written before there was such a key."""
    lookup = memory.lookup
    listed = {path for _, path in lookup.facts(CHANGED)}
    paths = [p for p in lookup.having(["type"], "session") if p not in listed and holds_prompts(p)]
    found = {
        path: list(dict.fromkeys(f for turn in turns_of(body) for f in turn.changed if f[0] != "/"))
        for path, body in lookup.bodies(paths).items()
    }
    if found := {path: files for path, files in found.items() if files}:
        summary, recorded = "List the files that sessions changed", memory.config.sync.sessions
        with memory.change(summary, recorded=recorded, reviewed=False) as draft:
            for path, files in found.items():
                with contextlib.suppress(Invalid, NotFound):
                    set_header(draft, path, {CHANGED: files[:MAX_CHANGED]})


def _better_title(page: Entry, events: Sequence[Event], first_fresh: int) -> dict[str, Value]:
    """A session often opens with small talk. A title that a person changed stays."""
    lead, _, name = page.title.partition(": ")
    before, now = digests.title([e for e in events if e.id < first_fresh]), digests.title(events)
    return {"title": f"{lead}: {now}"} if name == before != now else {}


def short_id(session_id: str) -> str:
    """The end of an id: some hosts start theirs with the time."""
    return re.sub(r"[^a-z0-9]", "", session_id.partition("@")[0].lower())[-8:] or "session"


def _stamp_written_pages(memory: Memory, events: Sequence[Event]) -> None:
    """A page that the agent made with its own file tools gets what `memory_write` stamps."""
    root = f"{memory.wiki.root}/"
    files = (
        os.path.realpath(e.text) for e in events if e.kind == "wrote" and memory.caller.is_local
    )
    paths = {file.removeprefix(root) for file in files if file.startswith(root)}
    for path in sorted(filter(is_page, paths)):
        if is_scope_file(path) or not memory.scopes.place(path).is_filed:
            continue
        summary = f"Stamp {path} with its provenance"
        with contextlib.suppress(Invalid), memory.change(summary, reviewed=False) as draft:
            if (
                draft.exists(path)
                and not {"id", "host"} <= (page := draft.page(path)).fields.keys()
            ):
                kept = {
                    key: page.fields.text(key) for key in ("id", "created") if key in page.fields
                }
                stamps = {"id": new_id(memory.now())} | provenance(memory) | kept
                # An agent's file sets no guard, and does not speak for the user.
                set_header(draft, path, {**stamps, **dict.fromkeys(("guard", *STANDING))})
