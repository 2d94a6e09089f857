"""Keeps lifetimes and staleness up to date."""

from collections.abc import Sequence

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.upkeep import sweeper
from lorewell.memory.validity import staleness
from lorewell.memory.validity.checkouts import remember_checkout
from lorewell.service.schedule import Job


def _check_code(memory: Memory, callers: Sequence[Caller]) -> None:
    for caller in reversed(callers):
        remember_checkout(Memory(memory.wiki, caller))
    staleness.refresh(memory)


JOBS = (
    Job("sweep", lambda memory, _: sweeper.sweep(memory), 86_400),
    # Sooner than the sweep, so that a short page's extension reaches other machines in time.
    Job("lifetimes", lambda memory, _: sweeper.sweep(memory, archives=False), 3600),
    Job("staleness", _check_code, 15, after_changes=True),
)
