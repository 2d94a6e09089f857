"""Keeps lifetimes and staleness up to date."""

from collections.abc import Sequence

from lorewell.memory import staleness, sweeping
from lorewell.memory.caller import Caller
from lorewell.memory.checkouts import remember_checkout
from lorewell.memory.core import Memory
from lorewell.service.schedule import Job


def _sweep(memory: Memory, callers: Sequence[Caller]) -> None:
    sweeping.sweep(memory)


def _record_use(memory: Memory, callers: Sequence[Caller]) -> None:
    """Sooner than the sweep, so that a short page's extension reaches other machines in time."""
    sweeping.sweep(memory, archives=False)


def _check_code(memory: Memory, callers: Sequence[Caller]) -> None:
    for caller in reversed(callers):
        remember_checkout(Memory(memory.wiki, caller))
    staleness.refresh(memory)


JOBS = (
    Job("sweep", _sweep, 86_400),
    Job("lifetimes", _record_use, 3600),
    Job("staleness", _check_code, 15, after_changes=True),
)
