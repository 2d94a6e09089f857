"""Runs the LLM's background work: queued sessions and scheduled reviews."""

import contextlib
import logging
from collections.abc import Sequence

from lorewell.llm import consent, consolidating, destinations, ledger, queue
from lorewell.llm.errors import BadAnswer, CapReached, Late, NotAllowed, NotReady, Unavailable
from lorewell.llm.llm_client import LlmClient
from lorewell.memory.admin.switches import is_on_in
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import session_store
from lorewell.memory.text.times import duration
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.locks import Busy
from lorewell_indexer.wiki.paths import fold

log = logging.getLogger(__name__)
_IMPROVED_AT = "llm:improved"
_REVIEWED_AT_ONCE = 10
_PAID_FAILURES = 3


def work(memory: Memory, callers: Sequence[Caller]) -> None:
    """Queue finished sessions and process at most one, as the service's other jobs wait."""
    queue.forget_gone(memory)
    _queue_finished(memory)
    waiting = (job for job in queue.unfinished(memory) if job.state == "queued")
    job = next((job for job in waiting if job.due <= memory.now()), None)
    if job and (equipped := _equipped(memory, callers, job)):
        with contextlib.suppress(Busy), consolidating.turn(memory, wait=0):
            _attempt(equipped, job)


def _queue_finished(memory: Memory) -> None:
    config = memory.config.llm
    now = memory.now()
    if "end" in config.consolidate_at:
        # Some hosts report no end, and any can be killed. Older sessions are left to `improve`.
        allowed = consent.consents(memory, destinations.chat(config))
        for session in consolidating.unreviewed(memory):
            if session.last >= max(allowed[fold(session.project)].time, now - ledger.DAY):
                queue.offer(memory, session.id)
    every = duration(config.improve_every)
    if every and not 0 <= now - memory.wiki.state.get(_IMPROVED_AT, 0) < every:
        memory.wiki.state.set(_IMPROVED_AT, now)
        for session in consolidating.unreviewed(memory)[:_REVIEWED_AT_ONCE]:
            queue.offer(memory, session.id)


def _equipped(memory: Memory, callers: Sequence[Caller], job: queue.Job) -> Memory | None:
    """Return a `Memory` with the environment of a caller that has the API key.

    Some hosts strip theirs.
    """
    variable = destinations.chat(memory.config.llm).key_variable
    for caller in sorted(
        callers, key=lambda c: (not c.environment.get(variable), -len(c.environment))
    ):
        equipped = memory.acting(environment=caller.environment)
        try:
            LlmClient(equipped, []).prepare()
        except NotReady as error:
            queue.update(memory, job.session, error=str(error))
        else:
            return equipped
    return None


def _attempt(memory: Memory, job: queue.Job) -> None:
    session = session_store.get(memory, job.session)
    if session is None or not is_on_in(memory, memory.scopes.project(session.project)):
        queue.close(memory, job.session)
        return
    try:
        consolidating.run(memory, session, job.instructions)
    except NotAllowed:
        queue.close(memory, job.session)
    except CapReached as error:
        due = ledger.day_start(memory.now()) + ledger.DAY
        queue.update(memory, job.session, due=due, error=str(error))
    except LorewellError as error:
        log.warning("Session %s could not be consolidated: %s", job.session, error)
        wait = error.retry_after or 0 if isinstance(error, Unavailable) else 0
        most = _PAID_FAILURES if isinstance(error, BadAnswer | Late) else queue.MAX_ATTEMPTS
        queue.retry(memory, job.session, str(error), wait, most)
    except Exception as error:  # Or a fault would repeat a paid call at every tick.
        queue.retry(memory, job.session, type(error).__name__, 0, _PAID_FAILURES)
        raise
