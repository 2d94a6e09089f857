"""Finds the project that work in a throwaway folder was really about."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from lorewell.memory.core.identity import identify, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import session_store
from lorewell.memory.sessions.session_store import Event, Session

_TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/var/folders")
_SCRATCH = re.compile(r"\.?(?:tmp|temp|scratch|scratchpad|sandbox|downloads|desktop)", re.I)
_CHANGE_WEIGHT = 3  # beside a file that was only read


def is_throwaway(memory: Memory) -> bool:
    """Whether the caller's folder is one that no project should be named after."""
    identity = memory.identity
    if identity is None or identity.checkout or identity.marker:
        return False
    folder = identity.folder
    home = Path(os.path.realpath(Path.home()))
    named = (
        os.path.realpath(os.path.expanduser(f)) for f in memory.config.capture.throwaway_folders
    )
    if is_too_broad(folder) or any(map(folder.is_relative_to, named)):
        return True
    if folder.is_relative_to(home):
        return any(map(_SCRATCH.fullmatch, folder.relative_to(home).parts))
    return any(folder.is_relative_to(place) for place in _TEMPORARY)


def touched_checkout(memory: Memory, session: Session) -> str:
    """The repository that holds most of the files of a session that started outside any."""
    if not session.local:
        return ""
    start = identify(session.folder)
    if start.checkout or start.marker:
        return ""
    return mostly_touched(memory, session_store.events(memory, session.id))


def mostly_touched(memory: Memory, events: Iterable[Event]) -> str:
    """The repository that holds most of these events' files, if one does."""
    weights: dict[str, int] = {}
    for event in events:
        if event.kind in session_store.FILE_KINDS:
            weight = 1 if event.kind == "read" else _CHANGE_WEIGHT
            weights[event.text] = max(weight, weights.get(event.text, 0))
    tops: dict[str, str] = {}
    votes: Counter[str] = Counter()
    for file, weight in weights.items():
        if (folder := os.path.dirname(file)) not in tops:
            identity = identify(folder)
            tops[folder] = str(identity.checkout or (identity.folder if identity.marker else ""))
        if not Path(os.path.realpath(file)).is_relative_to(memory.wiki.root):
            votes[tops[folder]] += weight
    top, count = votes.most_common(1)[0] if votes else ("", 0)
    return top if 2 * count > votes.total() else ""
