"""Handles a resumed or forked session, which keeps its context and so gets only what is new."""

from lorewell.hooks import on_start
from lorewell.hooks.exchange import Exchange
from lorewell.memory.briefing import briefing, briefing_cache
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import injection_log, notices, session_store
from lorewell.memory.sessions.session_store import Session
from lorewell_indexer.wiki.page import Entry

_CANDIDATES = 20
_SLACK_SECONDS = 15


def come_back(exchange: Exchange) -> str:
    memory = exchange.memory
    is_fork = exchange.event.source == "fork"
    own = session_store.get(memory, memory.caller.session)
    origin = _parent(memory, exchange.event.idle) if is_fork else own
    earlier = memory.acting(session=origin.id) if origin else memory
    if origin is None or briefing_cache.is_owed(earlier, if_unknown=True):
        return on_start.start(exchange)
    if is_fork:
        injection_log.inherit(memory, origin.id)
        briefing_cache.mark(memory)
    briefed = notices.last_notice(earlier, on_start.BRIEFED, exchange.key)
    since = briefed.time if briefed else origin.started
    given = injection_log.last_given(earlier)
    left = _last_event(memory, origin) or origin.started

    def is_new(entry: Entry) -> bool:
        saved = left if entry.fields.text("session") == origin.id else 0
        return entry.modified > max(since, saved, given.get(entry.path, 0))

    handoff = None
    if not is_fork and exchange.writes:
        on_start.catch_up(exchange)
        # One from before it left is no news, and waits for a new session.
        if any(h.created >= int(left) for h in handoffs.waiting(memory, exchange.folder)[:1]):
            handoff = on_start.claim(exchange)
    return on_start.deliver(exchange, briefing.news(memory, handoff, is_new), handoff)


def _parent(memory: Memory, idle: float | None) -> Session | None:
    """Guess a fork's parent session. The fork only says how long ago the parent last answered."""
    sessions = [
        session
        for session in session_store.list_sessions(memory, limit=_CANDIDATES)
        if session.agent == memory.caller.name and session.id != memory.caller.session
    ]
    if idle is None:
        return next(iter(sessions), None)
    gaps = {s: abs(memory.now() - _last_event(memory, s) - idle) for s in sessions}
    return min(
        (s for s in sessions if gaps[s] <= _SLACK_SECONDS), key=gaps.__getitem__, default=None
    )


def _last_event(memory: Memory, session: Session) -> float:
    events = session_store.events(memory, session.id, after=session.latest - 1)
    return events[-1].time if events else 0
