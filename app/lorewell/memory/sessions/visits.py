"""Divides a session among the repositories that it worked in."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lorewell.memory.core.identity import identify
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import digests, session_store
from lorewell.memory.sessions.markup import relative
from lorewell.memory.sessions.session_store import CHANGE_KINDS, FILE_KINDS, Event, Session

_OWN = ""  # stands for where the session itself is filed


@dataclass(frozen=True)
class Visit:
    session: Session  # as if it had run there
    events: list[Event]  # with that repository's files named from its top
    is_own: bool


def visits(memory: Memory, session: Session, shares_turns: bool = True) -> list[Visit]:
    """Split a session into a visit for each repository, the latest last.

    A turn that changed files in two repositories is part of both visits. Without `shares_turns`,
    each event is part of one: a command's own, else its turn's.
    """
    own = _own_repositories(memory, session)
    is_moved = session.refiled and not session.checkout  # The user chose where all of it goes.

    def key(repository: str) -> str:
        return (
            _OWN if is_moved or repository in own or not os.path.isdir(repository) else repository
        )

    found: dict[str, list[Event]] = {}
    for turn, repositories in _placed(session_store.events(memory, session.id)):
        for place in dict.fromkeys(map(key, repositories if shares_turns else repositories[:1])):
            found[place] = found.pop(place, [])
            for event in turn:
                has_own = not shares_turns and event.kind in ("command", "failure")
                home = key(event.repository) if has_own and event.repository else place
                found.setdefault(home, []).append(event)
    return [
        _visit(memory, session, events, {place} if place else own, not place)
        for place, events in found.items()
        if events
    ]


def latest_visit(memory: Memory, session: Session) -> Visit:
    return (visits(memory, session) or [Visit(session, [], True)])[-1]


def whole(memory: Memory, session: Session) -> list[Event]:
    """Return all a session's events, with its own repository's files relative to the top."""
    return _shortened(session_store.events(memory, session.id), _own_repositories(memory, session))


def _own_repositories(memory: Memory, session: Session) -> set[str]:
    folders = filter(None, (session.folder, session.checkout)) if session.local else ()
    identities = (memory.acting(cwd=folder).identity for folder in folders)
    return {identity.repository for identity in identities if identity} - {""}


def _placed(events: Sequence[Event]) -> Iterator[tuple[list[Event], list[str]]]:
    """Each turn with its repositories, the main one first."""
    before = [""]
    for turn in digests.split_turns(events):
        changed = Counter(e.repository for e in turn if e.kind in CHANGE_KINDS and e.repository)
        touched = Counter(event.repository for event in turn if event.repository)
        asked_in = turn[0].repository if turn[0].kind == "prompt" else ""
        places = [place for place, _ in changed.most_common()]
        places = places or [asked_in or next(iter(dict(touched.most_common(1))), before[0])]
        yield turn, places
        before = places


def _visit(
    memory: Memory, session: Session, events: list[Event], repositories: set[str], is_own: bool
) -> Visit:
    there = [event for event in events if event.repository in repositories]
    if there:
        last = next((e for e in reversed(there) if e.kind != "read"), there[-1])
        folder = os.path.join(last.checkout, identify(last.repository).part).rstrip("/")
        folder = folder if os.path.isdir(folder) else last.repository  # A worktree may be gone.
        started_in = identify(session.checkout or session.folder).checkout
        if not is_own:
            project = memory.acting(cwd=folder, project="").project
            name = project.project if project else ""
            session = replace(session, folder=folder, checkout="", project=name)
        elif started_in and identify(folder).checkout != started_in:
            session = replace(session, folder=folder, checkout="")
    return Visit(session, _shortened(events, repositories), is_own)


def _shortened(events: list[Event], repositories: set[str]) -> list[Event]:
    return [
        replace(event, text=relative(event.text, event.checkout))
        if event.kind in FILE_KINDS and event.repository in repositories
        else event
        for event in events
    ]
