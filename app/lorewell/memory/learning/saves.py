"""Tells whether an agent has saved anything lately, through whichever door."""

from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach

_LOOKED_AT = 10


def has_saved(memory: Memory, since: float) -> bool:
    """Whether the session added or proposed a page since then, or a page here was changed.

    An edit does not say which session made it, so anyone's counts.
    """
    session = memory.caller.session
    stamped = memory.lookup.entries(memory.lookup.having(["session"], session))
    latest = list_pages(memory, Reach(unfiled=False, sessions=False), _LOOKED_AT)
    edited = [
        entry
        for entry in latest
        if entry.updated > since + 1  # Nobody answers a prompt within its second.
        if entry.updated > entry.created or not entry.fields.text("session")
    ]
    return any(
        int(since) <= entry.updated
        for entry in stamped + edited
        if entry.type != "session" and not entry.fields.flag(PROVISIONAL)
        if memory.scopes.place(entry.path).special != HANDOFFS
    )
