"""Writes up the sessions whose host died, learns from them, and drops old events."""

from lorewell.memory.commits import commit_index
from lorewell.memory.context import briefing_cache
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import learner
from lorewell.memory.sessions import endings
from lorewell.service.schedule import Job


def _tidy(memory: Memory) -> None:
    endings.tidy(memory)
    learner.tidy(memory)
    briefing_cache.forget_old(memory)
    commit_index.forget_unused(memory)


JOBS = (
    Job("sessions", lambda memory, _: endings.catch_up(memory), 120),
    Job("learning", lambda memory, _: learner.catch_up(memory), 120),
    Job("old sessions", lambda memory, _: _tidy(memory), 86_400),
)
