"""Syncs in the background: soon after a change, else at intervals, and less often while failing."""

from collections.abc import Sequence

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.folder_guard import Held
from lorewell.memory.core.memory import Memory
from lorewell.memory.sync.remote import attempts_of, remote_of, sync_state
from lorewell_indexer.locks import Busy

_FIRST_RETRY_SECONDS = 30
_LAST_RETRY_SECONDS = 3600
_EXCHANGE_SECONDS = 120
_CALLERS_TRIED = 2


def sync_if_due(memory: Memory, callers: Sequence[Caller]) -> None:
    """It waits for a caller, whose environment leads git to the user's credentials."""
    if not callers or remote_of(memory.wiki.git) is None or not _is_due(memory):
        return
    from lorewell.memory.sync.exchange import sync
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
    interval, tried = memory.config.sync.interval_seconds, attempts_of(memory.wiki)
    waited = abs(memory.now() - tried.last_attempt)
    if not interval or memory.scopes.newer:
        return False
    if tried.failures:
        doublings = min(tried.failures - 1, 10)
        return bool(waited >= min(_FIRST_RETRY_SECONDS * 2**doublings, _LAST_RETRY_SECONDS))
    return waited >= interval or bool((state := sync_state(memory.wiki)) and state.ahead)
