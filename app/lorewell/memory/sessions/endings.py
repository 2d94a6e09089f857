"""Writes a session's page and handoff when a turn or the session ends. Each step is repeatable."""

import logging
import os

from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import (
    descriptions,
    digests,
    injection_log,
    notices,
    old_pages,
    session_pages,
    session_store,
    visits,
)
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.sessions.reassignment import follow_touches
from lorewell.memory.sessions.session_store import Session
from lorewell.memory.sessions.visits import Visit
from lorewell.memory.sessions.work_state import work_state
from lorewell_indexer.errors import LorewellError

log = logging.getLogger(__name__)
_DAY = 86_400
_CLOSED_HANDOFF_DAYS = 7


def settle(memory: Memory, session_id: str, hand_off: bool = False) -> None:
    """Bring a session's page up to date and, if it has ended or `hand_off`, its handoff too."""
    if (session := session_store.get(memory, session_id)) is None or not session.latest:
        return
    if session.latest > session.written:
        session_pages.write_page(memory, follow_touches(memory, session))
        session = session_store.get(memory, session_id) or session
    if (hand_off or session.ended) and session.latest > session.handed:
        for visit in visits.visits(memory, session):
            if visit.events[-1].id > session.handed:
                _hand_off(memory, visit)
        session_store.update(memory, session.id, handed=session.latest)


def catch_up(memory: Memory, only_here: bool = False) -> None:
    """Write the pages and handoffs of sessions whose host, or last hook, was killed."""
    release_unused(memory)
    for session in session_store.unhanded(memory, hidden=not only_here):
        if only_here and not _is_near(memory, session):
            continue
        if is_over(session, memory.now()):
            try:
                settle(memory, session.id, hand_off=True)
            except (LorewellError, OSError) as error:
                log.warning("Session %s could not be written up: %s", session.id, error)


def release_unused(memory: Memory) -> None:
    """Offer again each handoff that went to a session which ended with nothing done."""
    for handoff in handoffs.claimed(memory):
        session = session_store.get(memory, handoff.claimed_by)
        if session and not session.latest and is_over(session, memory.now()):
            handoffs.release(memory, handoff)


def unfinished(memory: Memory) -> Session | None:
    """The latest other session here that has left no handoff, as it may still be running."""
    caller = memory.caller
    for session in session_store.unhanded(memory):
        if _is_near(memory, session) and (caller.is_local or session.agent == caller.name):
            return session
    return None


def standing(memory: Memory, session: Session) -> str:
    """Where a session's work stands, as its handoff would say."""
    return _state(memory, visits.latest_visit(memory, session))


def tidy(memory: Memory) -> None:
    """Delete old events, logs and closed handoffs, and update old session pages' headers.

    Session pages are never deleted here: that is left to the wiki's own upkeep.
    """
    now = memory.now()
    days = memory.config.capture.keep_days
    if days:
        session_store.forget_before(memory, now - days * _DAY)
        injection_log.forget_before(memory, now - days * _DAY)
        notices.forget_before(memory, now - days * _DAY)
    old_pages.describe_again(memory)
    handoffs.remove_closed(memory, now - _CLOSED_HANDOFF_DAYS * _DAY)


def _is_near(memory: Memory, session: Session) -> bool:
    """Whether a session ran in the caller's project, folder or checkout.

    The checkout counts because a repository's first session has no project yet.
    """
    if session_store.is_here(memory, session):
        return True
    top = memory.identity.checkout if memory.identity and session.local else None
    return bool(top and not session.project) and session_pages.root_of(memory, session) == str(top)


def _state(memory: Memory, visit: Visit) -> str:
    return work_state(visit.events, session_pages.root_of(memory, visit.session))


def _hand_off(memory: Memory, visit: Visit) -> None:
    if not (body := _state(memory, visit)):
        return
    session = visit.session
    events = visit.events
    scope = session_pages.scope_of(memory, visit)
    if page := session_pages.page_in(memory, visit, scope):
        body += f"- Full record: {page.path}\n"
    folder = os.path.realpath(session.folder) if session.local else session.folder
    handoffs.leave_automatic(
        session_store.acting_as(memory, session),
        scope,
        descriptions.title(digests.turns_from(events)) or f"Work by {session.agent}",
        body,
        [place for place in (folder, session.checkout) if place],
        events[-1].time,
        events[-1].id,
    )
