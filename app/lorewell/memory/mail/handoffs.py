"""Notes that one session leaves for the next. Each is claimed exactly once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.identity import Identity, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS, Scope
from lorewell.memory.pages.headers import new_id, provenance
from lorewell.memory.pages.placement import choose_scope, free_path
from lorewell.memory.pages.updates import set_header
from lorewell.memory.text.agent_text import ago, one_line, shortened
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import stem

MAX_HANDOFF_CHARS = 8000
_AUTOMATIC = "auto-"


@dataclass(frozen=True)
class Handoff:
    id: str
    path: str
    title: str
    body: str
    status: str  # pending, claimed, cancelled or expired
    automatic: bool
    project: str
    folders: list[str]  # where an automatic one applies
    creator: str
    shared: bool  # on a server, open to other people's tokens
    session: str
    created: float
    claimed_by: str  # a session, or else a name
    branch: str


def begin(
    memory: Memory,
    summary: str,
    next_steps: Sequence[str] = (),
    open_questions: Sequence[str] = (),
    shared: bool = False,
) -> Handoff:
    """Leave a handoff by hand, for whoever next starts anywhere in the project."""
    parts = [summary.strip()]
    for name, items in (("Next steps", next_steps), ("Open questions", open_questions)):
        if lines := [f"- {item.strip()}" for item in items if item.strip()]:
            parts.append("\n".join([f"{name}:", *lines]))
    if not parts[0] or sum(map(len, parts)) > MAX_HANDOFF_CHARS:
        raise Invalid(
            f"A handoff needs a summary, and holds {MAX_HANDOFF_CHARS:,} characters at most. "
            "Save the rest as pages."
        )
    body = memory.redact("\n\n".join(parts))
    title = one_line(body.partition("\n")[0], 80)
    with memory.change("Leave a handoff", reviewed=False) as draft:
        header = _header(memory, title) | {"shared": "true" if shared else ""}
        scope = choose_scope(memory, draft)
        path = free_path(memory, draft, f"{scope.folder}/{HANDOFFS}", str(header["id"]))
        draft.write(path, new_page(header, body))
        return _handoff(draft.page(path), body, scope)


def leave_automatic(
    memory: Memory, scope: Scope, title: str, body: str, folders: list[str], time: float, mark: int
) -> None:
    """Leave an automatic handoff for the caller's session, as of its event `mark`.

    It replaces one that the session still has pending in this scope.
    """
    recorded = memory.config.sync.sessions
    with memory.change("Leave a handoff", recorded=recorded, reviewed=False) as draft:
        own = [e for e in left_by(memory, memory.caller.session) if _is_automatic(e.path)]
        own = [entry for entry in own if entry.path.startswith(f"{scope.folder}/{HANDOFFS}/")]
        if any(entry.fields.number("captured", 0) >= mark for entry in own):
            return
        for entry in own:
            if _status(entry) == "pending":
                draft.put(entry.path, None)
        header = _header(memory, title) | {"created": stamp_of(time), "updated": ""}
        name = f"{_AUTOMATIC}{header['id']}"
        path = free_path(memory, draft, f"{scope.folder}/{HANDOFFS}", name)
        draft.write(path, new_page(header | {"folders": folders, "captured": str(mark)}, body))


def list_handoffs(memory: Memory, all: bool = False, closed: bool = False) -> list[Handoff]:
    """List handoffs, newest first: by default the pending ones of this project and folder."""
    folder = memory.caller.cwd
    return [
        handoff
        for handoff in _visible(memory, closed)
        if all or _in_project(memory, handoff) or folder in handoff.folders
    ]


def get(memory: Memory, handoff_id: str) -> Handoff:
    for handoff in _visible(memory, closed=True):
        if handoff_id.strip().lower() in (handoff.id.lower(), handoff.path.lower()):
            return handoff
    raise NotFound(f"There is no handoff {handoff_id!r}. List them to get an id.")


def is_own(memory: Memory, handoff: Handoff) -> bool:
    """Whether a handoff is the caller's own.

    Every local agent works for the wiki's owner. A token owns only what it left.
    """
    caller = memory.caller
    return not caller.is_token or caller.admin or handoff.creator == caller.name


def waiting(memory: Memory, folder: str = "", elsewhere: bool = False) -> list[Handoff]:
    """List the handoffs that a session starting in this folder could claim, the winner first.

    With `elsewhere`, those that wait for a session on their own branch instead.
    """
    folder = folder or memory.caller.cwd
    session = memory.caller.session
    memory = memory.acting(admin=False) if memory.caller.admin else memory  # Never by chance.
    found = [
        handoff
        for handoff in _visible(memory)
        if _applies(memory, handoff, folder) and not (session and handoff.session == session)
        if is_other_branch(memory.identity, handoff.branch) == elsewhere
    ]
    return sorted(found, key=lambda handoff: handoff.automatic)


def claim(memory: Memory, folder: str = "") -> Handoff | None:
    """Take the winning handoff, and expire those that it makes stale."""
    while candidates := waiting(memory, folder):
        winner = candidates[0]
        rest = [other for other in candidates[1:] if other.automatic]
        if not winner.automatic:  # It stands for the automatic one of its own session.
            rest = [other for other in rest if other.session == winner.session]
        if _close(memory, winner, "claimed", rest):
            return winner
    return None


def accept(memory: Memory, handoff_id: str) -> Handoff:
    handoff = get(memory, handoff_id)
    if handoff.session and handoff.session == memory.caller.session:
        raise Refused("This session left that handoff, so it is for another. Cancel it instead.")
    return _closed(memory, handoff, "claimed")


def cancel(memory: Memory, handoff_id: str) -> Handoff:
    handoff = get(memory, handoff_id)
    if not is_own(memory, handoff):
        raise Refused(f"Only {handoff.creator} can cancel that handoff. Accept it instead.")
    return _closed(memory, handoff, "cancelled")


def claimed_by_caller(memory: Memory) -> Handoff | None:
    session = memory.caller.session
    return next((h for h in claimed(memory) if session and h.claimed_by == session), None)


def claimed(memory: Memory) -> list[Handoff]:
    return [handoff for handoff in _visible(memory, closed=True) if handoff.status == "claimed"]


def release(memory: Memory, handoff: Handoff) -> None:
    """Make a claimed handoff pending again."""
    recorded = not memory.wiki.is_local(handoff.path)
    with memory.change(
        f"Offer handoff {handoff.id} again", recorded=recorded, reviewed=False
    ) as draft:
        if draft.page(handoff.path).fields.text("claimed_by") == handoff.claimed_by:
            set_header(draft, handoff.path, {"status": "pending", "claimed_by": None})


def left_by(memory: Memory, session_id: str) -> list[Entry]:
    entries = memory.lookup.entries(memory.lookup.having(["session"], session_id))
    return [entry for entry in entries if memory.scopes.place(entry.path).special == HANDOFFS]


def remove_closed(memory: Memory, before: float) -> None:
    """Delete handoffs closed before then.

    History keeps the manual ones, and pages hold the rest.
    """
    old = [h for h in _visible(memory, closed=True) if h.status != "pending"]
    old_paths = [e.path for e in memory.lookup.entries(h.path for h in old) if e.updated < before]
    for local in (True, False):
        if paths := [path for path in old_paths if memory.wiki.is_local(path) == local]:
            with memory.change("Remove old handoffs", recorded=not local) as draft:
                for path in paths:
                    draft.put(path, None)


def handoff_text(memory: Memory, handoff: Handoff, most: int = MAX_HANDOFF_CHARS + 100) -> str:
    more = f" … [more: memory_handoff, action show, id {handoff.id}]"
    when = ago(memory.now() - handoff.created)
    # An earlier release, or an editor, may have stored what today's rules leave out.
    body = shortened(memory.redact(handoff.body.strip()), most, more)
    return f"## Handoff from {handoff.creator}, {when} ({handoff.path})\n{body}"


def _header(memory: Memory, title: str) -> dict[str, Value]:
    header: dict[str, Value] = {"id": new_id(memory.now()), "title": title, "type": "handoff"}
    header |= {"status": "pending", "creator": memory.actor, "session": memory.caller.session}
    return header | provenance(memory)


def _closed(memory: Memory, handoff: Handoff, status: str) -> Handoff:
    if handoff.status != "pending" or not _close(memory, handoff, status):
        now = get(memory, handoff.id).status
        raise Conflict(f"Handoff {handoff.id} is already {now}. List those still pending.")
    return get(memory, handoff.id)


def _close(memory: Memory, handoff: Handoff, status: str, stale: Sequence[Handoff] = ()) -> bool:
    """Give a pending handoff this status and expire the `stale` ones.

    Return False if someone else got there first. The file decides, under the wiki's lock.
    """
    recorded = not memory.wiki.is_local(handoff.path)
    summary = f"Mark handoff {handoff.id} as {status}"
    with memory.change(summary, recorded=recorded, reviewed=False) as draft:
        if won := _is_pending(draft, handoff.path):
            stamp = {"updated": stamp_of(memory.now())}
            taker = (memory.caller.session or memory.actor) if status == "claimed" else None
            set_header(draft, handoff.path, {"status": status, "claimed_by": taker, **stamp})
            for other in stale:
                if _is_pending(draft, other.path):
                    set_header(draft, other.path, {"status": "expired", **stamp})
    if not won:
        memory.wiki.index.refresh([handoff.path])
    return won


def _is_pending(draft: Draft, path: str) -> bool:
    return draft.exists(path) and _status(draft.page(path)) == "pending"


def _status(entry: Entry) -> str:
    """Return a handoff's status.

    One with a broken header could never be marked as claimed, so it is not offered.
    """
    return "unreadable" if entry.problem else entry.fields.word("status") or "pending"


def _is_automatic(path: str) -> bool:
    return stem(path).lower().startswith(_AUTOMATIC)


def _visible(memory: Memory, closed: bool = False) -> list[Handoff]:
    every = memory.wiki.derived("handoffs", lambda: _read_all(memory))
    return [
        handoff
        for entry, handoff in every
        if (closed or handoff.status == "pending")
        and memory.can_see_page(entry)
        and (handoff.shared or is_own(memory, handoff))
    ]


def _read_all(memory: Memory) -> list[tuple[Entry, Handoff]]:
    places = {
        folder: place
        for folder, place in memory.scopes.folders.items()
        if place.special == HANDOFFS and place.scope and not place.archived
    }
    entries = memory.lookup.listing(Filter(frozenset(places))) if places else []
    # Within one second, the later event or else the later file is the newer.
    entries.sort(key=lambda e: (e.created, e.fields.number("captured", 0), e.modified))
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    scopes = ((entry, memory.scopes.place(entry.path).scope) for entry in reversed(entries))
    return [(e, _handoff(e, bodies.get(e.path, ""), scope)) for e, scope in scopes if scope]


def _handoff(entry: Entry, body: str, scope: Scope) -> Handoff:
    fields = entry.fields
    return Handoff(
        fields.text("id") or stem(entry.path),
        entry.path,
        entry.title,
        body,
        _status(entry),
        _is_automatic(entry.path),
        scope.project,
        fields.each("folders"),
        fields.text("creator") or "the user",
        fields.flag("shared"),
        fields.text("session"),
        entry.created,
        fields.text("claimed_by"),
        fields.text("branch"),
    )


def _in_project(memory: Memory, handoff: Handoff) -> bool:
    project = memory.project
    return handoff.project == (project.project if project else "")


def _applies(memory: Memory, handoff: Handoff, folder: str) -> bool:
    if not handoff.automatic:
        # A folder whose project is not made yet is still not the place for a global one.
        return _in_project(memory, handoff) and not (
            memory.identity and memory.identity.checkout and not handoff.project
        )
    if memory.caller.is_local:
        folder = os.path.realpath(folder)
    if folder in handoff.folders:
        return True
    if not handoff.project or not _in_project(memory, handoff):
        return False
    here = Path(folder)
    return not folder or any(
        (here.is_relative_to(there) or there.is_relative_to(here))
        for there in map(Path, handoff.folders)
        if not is_too_broad(there)
    )


def is_other_branch(identity: Identity | None, branch: str) -> bool:
    """Whether the repository has this branch, and the caller is on another."""
    git = identity.git if identity and branch else None
    return bool(git and git.head()[0] not in ("", branch) and git.has_branch(branch))
