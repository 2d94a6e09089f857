"""The timed jobs of the service and of a server."""

from collections.abc import Sequence

from lorewell.background.schedule import Job
from lorewell.memory.briefing import briefing_cache
from lorewell.memory.changes import history
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.learning import learner
from lorewell.memory.repo_history import commit_index
from lorewell.memory.sessions import endings
from lorewell.memory.sync.remote import attempts_of, remote_of, sync_state
from lorewell.memory.upkeep import sweeper
from lorewell.memory.validity import staleness
from lorewell.memory.validity.checkouts import remember_checkout
from lorewell_indexer.locks import Busy

_HOUR = 3600
_DAY = 86_400
_FIRST_RETRY_SECONDS = 30
_LAST_RETRY_SECONDS = 3600
_EXCHANGE_SECONDS = 120
_CALLERS_TRIED = 2


def _record_outside_edits(memory: Memory, callers: Sequence[Caller]) -> None:
    if not memory.scopes.newer:
        history.record_outside_edits(memory.wiki, may_lag=True)


def _consolidate(memory: Memory, callers: Sequence[Caller]) -> None:
    """Run the LLM's background work. With no provider, none of its code is loaded."""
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


def sync_if_due(memory: Memory, callers: Sequence[Caller]) -> None:
    """Sync if it is due, once there is a caller whose environment has git's credentials."""
    if not callers or remote_of(memory.wiki.git) is None or not _is_due(memory):
        return
    from lorewell.memory.sync.syncing import sync
    from lorewell.memory.sync.transport import Unreachable

    # Some hosts strip the environment, so the fullest one is the best bet.
    likeliest = sorted(
        callers, key=lambda c: ("SSH_AUTH_SOCK" not in c.environment, -len(c.environment))
    )[:_CALLERS_TRIED]
    for caller in likeliest:
        try:
            sync(memory.acting(environment=caller.environment), seconds=_EXCHANGE_SECONDS)
            return
        except (Busy, Held):  # Someone is syncing by hand, or `status` says what is missing.
            return
        except Unreachable:
            if caller is likeliest[-1]:
                raise


def _is_due(memory: Memory) -> bool:
    interval = memory.config.sync.interval_seconds
    tried = attempts_of(memory.wiki)
    waited = abs(memory.now() - tried.last_attempt)
    if not interval or memory.scopes.newer:
        return False
    if tried.failures:
        doublings = min(tried.failures - 1, 10)
        return bool(waited >= min(_FIRST_RETRY_SECONDS * 2**doublings, _LAST_RETRY_SECONDS))
    return waited >= interval or bool((state := sync_state(memory.wiki)) and state.ahead)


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
