"""Writes up the sessions whose host died, and drops old events."""

from lorewell.memory.context import briefing_cache
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import endings
from lorewell.service.schedule import Job


def _tidy(memory: Memory) -> None:
    endings.tidy(memory)
    briefing_cache.forget_old(memory)


JOBS = (
    Job("sessions", lambda memory, _: endings.catch_up(memory), 120),
    Job("old sessions", lambda memory, _: _tidy(memory), 86_400),
)
