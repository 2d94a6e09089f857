"""Learns from a session's events, captured or imported. Each step is safe to repeat."""

import math
from collections.abc import Sequence

from lorewell.memory.admin.switches import is_on
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.learning import fixes, rules
from lorewell.memory.learning.lessons import Origin
from lorewell.memory.learning.spoken import is_typed
from lorewell.memory.sessions import session_pages, session_store, visits
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.sessions.session_store import Event, Session
from lorewell.memory.sessions.visits import Visit
from lorewell.memory.validity import quotations

_DAY = 86_400


def learn_from_session(memory: Memory, session_id: str) -> None:
    """Learn from a session's new events.

    A turn's prompt waits until the agent has had its chance to save.
    """
    session = session_store.get(memory, session_id)
    if session is None or session.latest <= session.learned:
        return
    own = session_store.acting_as(memory, session)
    events = session_store.events(memory, session.id)
    settled = _last_settled(events, is_over(session, memory.now()))
    if own.config.learning.enabled and is_on(own):
        for visit in visits.visits(memory, session, shares_turns=False):
            if visit.events[-1].id > session.learned:
                _learn_from_visit(memory, visit, session.learned, settled)
    session_store.update(memory, session.id, learned=max(settled, session.learned))


def _learn_from_visit(memory: Memory, visit: Visit, after: int, settled: int) -> None:
    session = visit.session
    scope = session_pages.scope_of(memory, visit)
    there = session_store.acting_as(memory, session)
    page = session_pages.page_in(there, visit, scope)
    source = page.path if page else f"session {session_pages.short_id(session.id)}"
    origin = Origin(scope, session.id, session.folder, source)
    learn_from_events(there, origin, visit.events, after, settled)


def learn_from_events(
    memory: Memory,
    origin: Origin,
    events: Sequence[Event],
    after: int = -1,
    settled: float = math.inf,
) -> None:
    """Learn fixes from the events after one, and quotations from the prompts up to `settled`."""
    fixes.learn(memory, origin, events, after)
    typed = list(filter(is_typed, events))
    for at, prompt in enumerate(typed):
        if after < prompt.id <= settled:
            rules.learn(memory, origin, prompt, typed[:at])


def catch_up(memory: Memory, only_here: bool = False) -> None:
    """Learn from the sessions that are still running, or whose last hook never came."""
    for session in reversed(session_store.unlearned(memory)):
        if not only_here or _is_here(memory, session):
            learn_from_session(memory, session.id)


def scope_here(memory: Memory) -> Scope:
    """Return the scope for what is learned from the caller's session, without creating it."""
    project = memory.project
    if persona := memory.scopes.persona(memory.persona) if memory.persona else None:
        return Scope(f"{persona.folder}/{project.folder}") if project else persona
    return project or Scope("global")


def tidy(memory: Memory) -> None:
    """Recheck old lessons, and delete old counts of cures and requests.

    The counts hold commands and prompts, so they expire when captured events do.
    """
    rules.judge_again(memory)
    fixes.judge_again(memory)
    quotations.forget_settled(memory)
    if days := memory.config.capture.keep_days:
        fixes.forget_before(memory, memory.now() - days * _DAY)
        rules.forget_before(memory, memory.now() - days * _DAY)


def _is_here(memory: Memory, session: Session) -> bool:
    is_visible = memory.may_see_project(session.project, session.persona)
    is_callers = session.id == memory.caller.session  # It may have started in another project.
    return is_visible and (is_callers or session_store.is_here(memory, session))


def _last_settled(events: Sequence[Event], is_ended: bool) -> int:
    """The last event of the last turn that is over."""
    for event in reversed(events):
        if is_ended or event.kind == "answer":
            return event.id
        if event.kind == "prompt":
            return event.id - 1
    return 0
