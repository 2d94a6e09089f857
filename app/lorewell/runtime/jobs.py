"""The timed jobs of the service and of a server."""

from collections.abc import Sequence

from lorewell.memory.changes import history
from lorewell.memory.commits import commit_index
from lorewell.memory.context import briefing_cache
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.learning import learner
from lorewell.memory.sessions import endings
from lorewell.memory.upkeep import sweeper
from lorewell.memory.validity import staleness
from lorewell.memory.validity.checkouts import remember_checkout
from lorewell.runtime.schedule import Job
from lorewell.runtime.syncing import sync_if_due

_HOUR = 3600
_DAY = 86_400


def _record_outside_edits(memory: Memory, callers: Sequence[Caller]) -> None:
    if not memory.scopes.newer:
        history.record_outside_edits(memory.wiki, may_lag=True)


def _consolidate(memory: Memory, callers: Sequence[Caller]) -> None:
    """With no provider, nothing of the LLM is loaded."""
    if memory.config.llm.provider and not memory.scopes.newer:
        from lorewell.llm.background import work

        work(memory, callers)


def _forget_old_sessions(memory: Memory, callers: Sequence[Caller]) -> None:
    endings.tidy(memory)
    learner.tidy(memory)
    briefing_cache.forget_old(memory)
    commit_index.forget_unused(memory)


def _check_code(memory: Memory, callers: Sequence[Caller]) -> None:
    for caller in reversed(callers):
        remember_checkout(begin_request(memory.wiki, caller))
    staleness.refresh(memory)


JOBS = [
    Job("history", _record_outside_edits, _HOUR, after_changes=True),
    Job("packing", lambda memory, _: history.pack(memory), _DAY),
    Job("llm", _consolidate, 15, after_changes=True),
    Job("sessions", lambda memory, _: endings.catch_up(memory), 120),
    Job("learning", lambda memory, _: learner.catch_up(memory), 120),
    Job("old sessions", _forget_old_sessions, _DAY),
    Job("sync", sync_if_due, 15, after_changes=True),
    Job("sweep", lambda memory, _: sweeper.sweep(memory), _DAY),
    # Sooner than the sweep, so that a short page's extension reaches other machines in time.
    Job("lifetimes", lambda memory, _: sweeper.sweep(memory, archives=False), _HOUR),
    Job("staleness", _check_code, 15, after_changes=True),
]
