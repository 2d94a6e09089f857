"""Writes up the sessions whose host died, and drops old events."""

from lorewell.memory import briefed, session_ends
from lorewell.memory.core import Memory
from lorewell.service.schedule import Job


def _tidy(memory: Memory) -> None:
    session_ends.tidy(memory)
    briefed.forget_old(memory)


JOBS = (
    Job("sessions", lambda memory, _: session_ends.catch_up(memory), 120),
    Job("old sessions", lambda memory, _: _tidy(memory), 86_400),
)
