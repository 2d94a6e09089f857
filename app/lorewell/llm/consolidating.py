"""Turns sessions into pages. No event is consolidated twice unasked, whatever crashes or races."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from functools import partial

from lorewell.llm import consent, destinations, grounding, lessons, queue
from lorewell.llm.errors import BadAnswer, NotAllowed, Unavailable
from lorewell.llm.learning import Evidence, Learned, learn
from lorewell.llm.lessons import Drawn, Lesson
from lorewell.llm.llm_client import LlmClient
from lorewell.llm.style import style_for
from lorewell.memory.admin.switches import is_on_in
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.transaction import AlreadyDone
from lorewell.memory.pages.placement import ScopeChoice
from lorewell.memory.sessions import digests, endings, listing, session_pages, session_store
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.sessions.page_turns import USER_KINDS
from lorewell.memory.sessions.related_pages import chosen_session
from lorewell.memory.sessions.session_store import Event, Session
from lorewell.memory.sessions.visits import visits
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid, LorewellError
from lorewell_indexer.locks import Busy, locked
from lorewell_indexer.wiki.paths import fold

_PART_CHARS = 10_000
# The most that a digest shows of an event.
_SHOWN_CHARS = {"prompt": 2000, "answer": 2000, "failure": 600}
_OTHER_CHARS = 100


def consolidate(
    memory: Memory, session: str = "", instructions: str = "", again: bool = False
) -> Learned:
    """Turn a session into pages: by default the running one, or else the latest here.

    After a temporary failure it is queued.
    """
    destinations.chat(memory.config.llm)
    chosen = chosen_session(memory, session)
    with turn(memory):
        try:
            return run(memory, chosen, instructions, again)
        except Unavailable as error:
            queue.retry(memory, chosen.id, str(error), error.retry_after or 0)
            queue.update(memory, chosen.id, instructions=memory.redact(instructions))
            error.args = (f"{error} The session is queued, and the service will try again.",)
            raise


def improve(memory: Memory, limit: int = 10, all: bool = False) -> Learned:
    """Consolidate the finished, unreviewed sessions: here or, with `all`, wherever allowed."""
    if limit < 1:
        raise Invalid("The limit is 1 or more.")
    if not all:
        LlmClient(memory, [consent.current_project(memory)])
    waiting = [s for s in unreviewed(memory) if all or session_store.is_here(memory, s)]
    learned = Learned()
    with turn(memory):
        for session in waiting[:limit]:
            try:
                learned.include(run(memory, session))
            except NotAllowed:  # Once written up, it turned out to be another project's.
                continue
            except LorewellError as error:
                learned.failures.append(f"Session {session_pages.short_id(session.id)}: {error}")
                if not isinstance(error, BadAnswer):
                    break
                # Or each review would pay for the same failure.
                queue.retry(memory, session.id, str(error), 0, most=1)
    return learned


def unreviewed(memory: Memory) -> list[Session]:
    """List the finished sessions still to consolidate, oldest first.

    Their project must be allowed, and they must not have been given up on.
    """
    allowed = consent.consents(memory, destinations.chat(memory.config.llm))
    jobs = queue.jobs(memory)
    found = []
    for session in reversed(session_store.captured(memory)):
        job = jobs.get(session.id) or queue.Job(session.id)
        is_due = session.latest > job.done and job.state != "failed"
        if is_due and fold(session.project) in allowed and is_over(session, memory.now()):
            found.append(session)
    return [s for s in found if is_on_in(memory, memory.scopes.project(s.project))]


@contextlib.contextmanager
def turn(memory: Memory, wait: float = 180) -> Iterator[None]:
    """Hold the wiki's consolidation lock, so that each run sees the pages of the last."""
    memory.wiki.local.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(memory.wiki.local / "llm.lock", wait))
        except Busy:
            raise Busy("Another consolidation is running. Try again when it is done.") from None
        yield


def run(memory: Memory, session: Session, instructions: str = "", again: bool = False) -> Learned:
    """Consolidate a session's new events or, with `again`, all. Call it within `turn`."""
    memory.check_writable()
    endings.settle(memory, session.id)
    session = session_store.get(memory, session.id) or session
    projects = [session.project, *(visit.session.project for visit in visits(memory, session))]
    llm_client = LlmClient(session_store.acting_as(memory, session), projects)
    style = style_for(llm_client, instructions)
    learned = Learned()
    if again:
        llm_client.prepare()
        queue.advance(memory, session.id, 0)
    try:
        while part := _part(_fresh(memory, session)):
            learned.include(_consolidate_part(llm_client, session, part, style))
            learned.sessions = [session.id]
    except LorewellError as error:
        if learned.changes:
            error.args = (f"{error} Its earlier turns are saved: see `lorewell history`.",)
        raise
    queue.close(memory, session.id)
    return learned


def _consolidate_part(
    llm_client: LlmClient, session: Session, part: list[Event], style: str
) -> Learned:
    memory = llm_client.memory
    root = session_pages.root_of(llm_client.memory, session)
    if kept := queue.kept_answer(memory, session.id):
        upto = kept[0]
        drawn = Drawn.model_validate_json(kept[1])
    else:
        upto = part[-1].id
        source = digests.turns_text(part, root)
        drawn = lessons.draw(llm_client, "consolidate", source, style)
        drawn.run = secrets.token_hex(4)
        queue.keep_answer(memory, session.id, upto, drawn.model_dump_json())
    writer = llm_client.writer(f"consolidate/{session.id}/{upto}{drawn.run}")
    scope: ScopeChoice = "" if session.project else "persona" if session.persona else "global"
    name = session_pages.short_id(session.id)
    evidence_for = partial(_evidence, memory, session, part)
    try:
        learned = learn(writer, f"Consolidate session {name}", drawn, evidence_for, scope)
    except AlreadyDone:
        learned = Learned()
    queue.advance(memory, session.id, upto)
    return learned


def _evidence(memory: Memory, session: Session, part: Sequence[Event], lesson: Lesson) -> Evidence:
    quoted = (e for e in part if grounding.quotes(f"{e.text} {e.detail}", lesson.evidence))
    event = next(quoted, None)
    what = f"the {event.kind} at {stamp_of(event.time)} in " if event else ""
    pages = session_pages.pages_of(memory, session.id)
    holding = (p for p in pages if p.fields.number("captured", 0) >= (event or part[0]).id)
    page = next(holding, None) or next(iter(listing.pages_of(memory, session.id)), None)
    note = f"From {what}{session.agent} session {session_pages.short_id(session.id)}"
    is_owners = session.local and event is not None and event.kind in USER_KINDS
    return Evidence(note, page.path if page else "", is_owners=is_owners)


def _fresh(memory: Memory, session: Session) -> list[Event]:
    """Return the events not yet consolidated, up to `session.latest`.

    A running session's newer events wait, or each would get a call of its own.
    """
    events = session_store.events(memory, session.id, queue.get(memory, session.id).done)
    return [event for event in events if event.id <= session.latest]


def _part(events: list[Event]) -> list[Event]:
    """Take as many events as fit one request, ending with a whole turn where possible."""
    size = 0
    turn_start = 0
    for at, event in enumerate(events):
        turn_start = at if event.kind == "prompt" else turn_start
        size += min(len(event.text) + len(event.detail), _SHOWN_CHARS.get(event.kind, _OTHER_CHARS))
        if size > _PART_CHARS:
            return events[: turn_start or at]
    return events
